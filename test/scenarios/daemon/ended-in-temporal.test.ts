// An operator who uses Temporal's own CLI gets what layby's `cancel` gives.
import { APPROVE, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { leaseIn, projects, served } from '../../support/stacks';
import { temporalCli } from '../../support/temporal-cli';
import { lockOf, openWaits, waiting } from '../../support/waits';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const project = projects(world);
const pidOf = async (name) => Number(await until(() => world.read(`${name}.pid`)));
beforeAll(() =>
  world.configure({
    profiles: {
      slow: world.agent(
        'slow',
        `${onFirstRun('echo kept >draft; echo $$ >"$WORLD/$LAYBY_TASK.pid"; sleep 300')}; ${DEVELOP}`,
      ),
      capped: world.agent('capped', capFor(3600)),
      ok: world.agent('ok', APPROVE),
    },
  }),
);
afterAll(() => world.close());

describe.each(['cancel', 'terminate'])('temporal workflow %s', (verb) => {
  test.concurrent('closes a task, ends its agent and keeps its work, and the task can be reopened', async () => {
    const id = await world.add('Work', ['--developer', 'slow', '--reviewer', 'ok']);
    const agent = await pidOf(id);
    await temporalCli(world, verb, `task/${id}`);
    const { branch, events } = await world.reaches(id, 'closed');
    expect(events.at(-1)).toMatchObject({ type: 'closed', by: 'an operator in Temporal' });
    expect(isRunning(agent)).toBe(false);
    expect(world.git(world.repo, 'show', `${branch}:draft`)).toBe('kept');
    expect(world.read(`home/env/task-${id}.json`)).toBe('');

    await world.ok(['task', 'reopen', id, '--note', 'Go on']);
    await world.reaches(id, 'done');
  });

  test.concurrent('closes a task that only waits', async () => {
    const id = await world.add('Wait', ['--developer', 'capped']);
    await world.reaches(id, 'usage_cap');
    await temporalCli(world, verb, `task/${id}`);
    expect(await world.reaches(id, 'closed')).toMatchObject({ waiting: null, action: null });
  });

  test.concurrent('tears a stack down before its units go to the next', async () => {
    const stack = served(world, { pool: `units-${verb}` });
    const { lease_id: id } = await world.ok(['stack', 'up'], project({ db: stack }));
    const server = await pidOf(id);
    const mustBeAlone = { ...stack, up: `! kill -0 ${server} 2>/dev/null || grep -q ') Z' /proc/${server}/stat` };
    const next = world.start(['stack', 'up'], project({ db: mustBeAlone }));
    await until(() => next.output.stderr.includes('Waiting for'));
    await temporalCli(world, verb, `lease/${id}`);
    expect((await leaseIn(world, id, 'reaped')).leftovers ?? []).toEqual([]);
    expect(world.lines(`${id}.steps`)).toEqual(['up', 'down']);
    expect((await next.done).code).toBe(0);
  });

  test.concurrent('ends a wait and gives up the place that it held', async () => {
    const name = `claimed-${verb}`;
    await world.ok(['lock', 'acquire', name, '--owner', 'holder']);
    const waiter = await waiting(world, [`lock:name=${name},claim=true`, '--owner', name]);
    await until(async () => (await lockOf(world, name)).queue.length === 1);
    await temporalCli(world, verb, `wait/${waiter.id}`);
    expect((await waiter.done).code).toBe(10);
    await until(async () => (await lockOf(world, name)).queue.length === 0);
    await until(async () => (await openWaits(world)).every(({ id }) => id !== waiter.id));
  });

  test.concurrent('ends the command of a recorded run', async () => {
    const script = `echo $$ >"$WORLD/run-${verb}.pid"; exec sleep 300`;
    const { run_id: id } = await world.ok(['run', '--detach', '--', 'sh', '-c', script]);
    const command = await pidOf(`run-${verb}`);
    await temporalCli(world, verb, `run/${id}`);
    await until(async () => (await world.ok(['run', 'show', id])).state === 'cancelled');
    expect(isRunning(command)).toBe(false);
  });

  test.concurrent('takes a question out of the inbox', async () => {
    const { request_id: id } = await world.ok(['ask', `Shall I ${verb}?`]);
    await temporalCli(world, verb, `question/${id}`);
    await until(async () => (await world.query('inbox')).inbox.every(({ request_id }) => request_id !== id));
  });

  test.concurrent("leaves a lock's holder and its line as they were", async () => {
    const name = `pool-${verb}`;
    await world.ok(['lock', 'acquire', name, '--owner', 'holder']);
    await temporalCli(world, verb, `pool/${(await world.ok(['status'])).host}/${name}`);
    expect((await world.run(['lock', 'acquire', name, '--owner', 'other', '--timeout', '0'])).code).toBe(2);
    expect(await lockOf(world, name)).toMatchObject({ holders: [{ owner: 'holder' }], queue: [{ owner: 'other' }] });
  });
});

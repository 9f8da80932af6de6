import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { call } from '../../../src/client/call';
import { APPROVE, DEVELOP } from '../../support/agents';
import { bare, projects } from '../../support/stacks';
import { until, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const exists = (...path) => existsSync(join(world.home, ...path));

test('spent runs, ended workflows and their files go; tasks and whatever is open stay', async () => {
  const profiles = { dev: world.agent('dev', DEVELOP), rev: world.agent('rev', APPROVE) };
  world.configure({ profiles, pools: { stacks: { capacity: 2 } }, history: { tidy_every: '1s' } });
  const { temporal } = await world.ok(['start']);
  const connection = await Connection.connect({ address: temporal.address });
  const client = new Client({ connection, namespace: temporal.namespace });
  const stored = (workflowId, runId) =>
    connection.workflowService
      .describeWorkflowExecution({ namespace: temporal.namespace, execution: { workflowId, runId } })
      .then(
        ({ workflowExecutionInfo }) => workflowExecutionInfo.execution.runId,
        () => undefined,
      );

  const project = projects(world);
  const task = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev', '--wait']);
  const { run_id } = await world.ok(['run', '--detach', '--', 'true']);
  const ended = (await world.ok(['stack', 'run', '--reap', '--', 'true'], project({ db: bare() }))).lease_id;
  const active = (await world.ok(['stack', 'up'], project({ db: bare() }))).lease_id;
  await client.workflow.start('stranger', { workflowId: 'stranger', taskQueue: 'elsewhere' });
  await client.workflow.getHandle('stranger').terminate();
  // What a crash in the middle of `task add` leaves.
  for (const path of ['env/task-0badf00d.json', 'tasks/0badf00d/stacks.json', 'worktrees/0badf00d/work'])
    world.write(`home/${path}`, '{}');
  world.write('home/base-results/old', '{}');

  const acquire = () => call('lock acquire', { name: 'busy', owner: 'keeper' }, { env: world.env, cwd: world.repo });
  const { ticket } = await acquire();
  const pool = `pool/${(await world.ok(['status'])).host}/busy`;
  const firstRun = await stored(pool);
  while ((await stored(pool)) === firstRun) for (let n = 0; n < 20; n++) await acquire();
  expect([exists('runs', run_id), exists('stacks', ended)]).toEqual([true, true]);

  world.configure({ profiles, history: { tidy_every: '1s', keep_ended: '2s' } });
  await until(async () => !(await stored(pool, firstRun)) && !(await stored(`lease/${ended}`)), 'the deletions');
  const gone = [`runs/${run_id}`, `stacks/${ended}`, 'env/task-0badf00d.json', 'tasks/0badf00d', 'base-results/old'];
  await until(() => !gone.some((path) => exists(path)));

  expect((await world.run(['stack', 'status', ended])).code).toBe(11);
  expect((await acquire()).ticket).toBe(ticket);
  expect((await world.task(task)).status).toBe('done');
  expect(await stored(`task/${task}`)).toBeDefined();
  expect(await stored('stranger')).toBeDefined();
  const kept = [`tasks/${task}/runs`, `stacks/${active}`, `env/lease-${active}.json`, 'worktrees/0badf00d/work'];
  expect(kept.filter((path) => !exists(path))).toEqual([]);

  // A pool that stays busy does not wait for the clock.
  world.configure({ profiles, history: { tidy_every: '1d' } });
  const busyRun = await stored(pool);
  while (await stored(pool, busyRun)) for (let n = 0; n < 20; n++) await acquire();
  expect((await acquire()).ticket).toBe(ticket);
  await connection.close();
}, 400_000);

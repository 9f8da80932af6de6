// Failures that were never the agent's cost no model run.
import { Workshop } from '../../support/repositories';

const world = new Workshop();
afterAll(() => world.close());

const withCheck = (check, files = {}) => world.newRepo({ 'layby.yaml': { check }, ...files });
const typesOf = (task) => task.events.map(({ type }) => type);

test('an answer is reviewed, and ends the task', async () => {
  const task = await world.settled(await world.work(withCheck('false'), 'echo It is in main.c.'));
  expect(task).toMatchObject({ status: 'done', summary: 'It is in main.c.', head: task.base_commit });
  expect(world.lines(`${task.id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
  expect(world.read(`${task.id}.reviewer.prompt`)).toContain('It is in main.c.');
});

test('a flaky check is shown to the reviewer, not the developer', async () => {
  const task = await world.settled(
    await world.work(withCheck('! { mkdir "$WORLD/once" && echo Port in use; }'), 'echo 1 >a'),
  );
  expect(typesOf(task)).toContain('check_flaky');
  expect(world.lines(`${task.id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
  expect(world.read(`${task.id}.reviewer.prompt`)).toContain('Port in use');
});

test('a failing base is checked once; one task fixes it, one is accepted, and one takes the fix in', async () => {
  const repo = withCheck('[ -f a ] || echo run >>"$WORLD/base-runs"; test -f fixed');
  const innocent = 'echo 1 >a; echo "Not mine, run $RUN."';
  const [accepted, retried] = [await world.work(repo, innocent), await world.work(repo, innocent)];
  const fixer = await world.work(repo, 'echo 1 >a; [ $RUN = 1 ] || echo 1 >fixed');
  expect((await world.settled(fixer)).status).toBe('done');
  expect(world.read(`${fixer}.developer.prompt`)).toContain('The base fails too');
  for (const id of [accepted, retried]) expect((await world.settled(id)).action.reason).toContain('Not mine, run 2.');
  // The check and its one retry.
  expect(world.lines('base-runs')).toHaveLength(2);

  expect(await world.resolve(accepted, 'accept')).toMatchObject({ status: 'done', accepted: [{ what: 'check' }] });
  expect(world.read(`${accepted}.reviewer.prompt`)).toMatch(/Not mine, run 1\.[\s\S]*Not mine, run 2\./);
  const base_commit = world.commit(repo, { fixed: '1\n' });
  expect(await world.resolve(retried, 'retry')).toMatchObject({ status: 'done', base_commit });
  expect([accepted, retried].map((id) => world.developerRuns(id))).toEqual([2, 2]);
});

test('resume reads layby.yaml again, and takes the environment only inside the repository', async () => {
  const repo = world.newRepo({ 'layby.yaml': { setup: 'exit 3' } });
  const id = await world.work(repo, 'echo 1 >a');
  await world.settled(id);
  world.write(`${repo}/layby.yaml`, 'setup: test "$TOOL" = here || exit 4\n');
  const env = { TOOL: 'here', DEVELOPER: world.write('later.sh', 'echo 1 >a') };
  await world.ok(['task', 'resume', id], { cwd: world.repo, env });
  expect((await world.settled(id)).action.reason).toContain('exited with 4');
  await world.ok(['task', 'resume', id], { cwd: repo, env });
  expect((await world.settled(id)).status).toBe('done');
});

test('a plan that was never approved is written again, with the notes on it', async () => {
  const id = await world.work(world.newRepo(), 'echo A plan.', ['--plan']);
  await world.settled(id);
  await world.ok(['task', 'resolve', id, 'close', '--note', 'Not with a new table']);
  const env = { DEVELOPER: world.write('plan.sh', 'echo Another plan.') };
  await world.ok(['task', 'reopen', id, '--note', 'Try again'], { env });
  expect((await world.settled(id)).action).toMatchObject({ type: 'plan_review', reason: 'Another plan.' });
  expect(world.read(`${id}.planner.prompt`)).toContain('Not with a new table');
  await world.ok(['task', 'cancel', id]);
});

test('a base that failed because of the machine is looked at again after a retry', async () => {
  const repo = world.newRepo({ 'layby.yaml': { check: 'test -e "$WORLD/machine-fixed" && test ! -e broken' } });
  const id = await world.work(repo, 'touch broken');
  expect((await world.settled(id)).action.reason).toContain('fails on the base too');
  world.write('machine-fixed', '');
  expect((await world.resolve(id, 'retry')).action.reason).toContain('passes on the base');
});

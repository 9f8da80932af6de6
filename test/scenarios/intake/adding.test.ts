import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../../../src/client/call';
import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
world.configure({
  profiles: {
    dev: world.agent('dev', DEVELOP),
    ok: world.agent('ok', APPROVE),
    held: world.agent('held', `${waitForFile('$LAYBY_TASK.go')}; ${DEVELOP}`),
  },
});
world.write('repo/layby.yaml', 'task: { developer: dev, reviewer: ok }\n');
afterAll(() => world.close());

const refusal = (input) =>
  world.query('task add', input).then(
    () => 'it was added',
    ({ message }) => message,
  );
const countTasks = async () => (await world.query('task list')).total;

test('attachments reach each role under plain names, and the work is on the named branch from the named base', async () => {
  world.git(world.repo, 'branch', 'release');
  world.git(world.repo, 'commit', '-q', '--allow-empty', '-m', 'Only on main');
  const files = [
    world.write('a/Shot 1\u202fPM.png', 'one'),
    world.write('a/x.log', 'two'),
    world.write('b/X.log', 'three'),
  ];
  const flags = [...files, files[1], '-'].flatMap((file) => ['--attach', file]);
  const id = await world.add('Look', [...flags, '--base', 'release', '--branch', 'fix/look'], { input: 'four' });
  const task = await world.reaches(id, 'done');

  expect(task.attachments.map(({ name, path }) => [name, readFileSync(path, 'utf8')])).toEqual([
    ['Shot-1-PM.png', 'one'],
    ['x.log', 'two'],
    ['X-2.log', 'three'],
    ['stdin', 'four'],
  ]);
  for (const role of ['developer', 'reviewer'])
    for (const { path } of task.attachments) expect(world.read(`${id}.${role}.prompt`)).toContain(path);
  expect(task).toMatchObject({ base: 'release', branch: 'fix/look' });
  expect(world.git(world.repo, 'rev-parse', 'fix/look~1')).toBe(world.git(world.repo, 'rev-parse', 'release'));
  expect(world.git(world.repo, 'diff', '--name-only', 'release', 'fix/look')).toBe(`work-${id}.txt`);
});

test('a file, a base or a branch that will not do is named, and nothing is added', async () => {
  const before = await countTasks();
  const large = { name: 'large', base64: Buffer.alloc(13 * 2 ** 20).toString('base64') };
  world.git(world.repo, 'update-ref', 'refs/remotes/origin/theirs', 'HEAD');
  for (const [input, message] of [
    [{ attach: ['gone.png'] }, /gone.png cannot be read \(it does not exist/],
    [{ attach: [world.dir] }, /is a folder/],
    [
      { attach: [large, { ...large, name: 'more' }] },
      /more brings the attachments over the limit of 20 files or 25 MB/,
    ],
    [{ base: 'nowhere' }, /"nowhere" is not a branch or commit/],
    [{ branch: 'main' }, /it is the base/],
    [{ branch: 'Main/x' }, /the branch main exists/],
    [{ branch: 'theirs' }, /the branch origin\/theirs exists/],
    [{ branch: 'a b' }, /use only letters/],
  ])
    expect(await refusal({ title: 'x', ...input })).toMatch(message);
  expect(await countTasks()).toBe(before);
});

test("a waiting task keeps its branch's name from other tasks, and never takes over the user's branch", async () => {
  const first = (await world.query('task add', { title: 'First', developer: 'held' })).task_id;
  const second = (await world.query('task add', { title: 'Second', after: [first], branch: 'later' })).task_id;
  expect(await refusal({ title: 'Third', branch: 'later' })).toContain(`the task ${second} has the branch later`);
  const inside = { env: { ...world.env, LAYBY_TASK: first, LAYBY_ROLE: 'developer' }, cwd: world.repo };
  await expect(call('task add', { title: 'x', attach: ['README.md'] }, inside)).rejects.toThrow(/on behalf of a task/);

  world.git(world.repo, 'branch', 'later');
  world.write(`${first}.go`, '');
  expect((await world.reaches(second, 'needs_human')).action.reason).toMatch(/the branch later has appeared/);
  world.git(world.repo, 'branch', '-m', 'later', 'mine');
  await world.query('task resume', { id: second });
  await world.reaches(second, 'done');
  expect(world.git(world.repo, 'rev-parse', 'mine')).toBe(world.git(world.repo, 'rev-parse', 'main'));
});

test("a backlog's tasks build on each other, and take the command's options as defaults", async () => {
  world.write('plans/mock.png', 'pixels');
  const file = world.write(
    'plans/todo.md',
    '- [ ] The page\n  - after: API\n  - attach: mock.png\n- [x] Old\n- [ ] The API (name: api, max rounds: 5)\n',
  );
  const { task_ids } = await world.ok(['task', 'add', '--from', file, '--max-rounds', '2']);
  const [page, api] = await Promise.all(task_ids.map((id) => world.reaches(id, 'done')));
  expect(page).toMatchObject({
    title: 'The page',
    after: [api.id],
    max_rounds: 2,
    attachments: [{ name: 'mock.png' }],
  });
  expect(api).toMatchObject({ title: 'The API', max_rounds: 5 });
  expect(world.git(world.repo, 'diff', '--name-only', 'main', page.branch)).toContain(`work-${api.id}.txt`);
});

test('a backlog whose last task is refused leaves nothing behind', async () => {
  const state = async () => [
    await countTasks(),
    ...['tasks', 'env'].map((name) => readdirSync(join(world.home, name))),
  ];
  const before = await state();
  const { code, receipt } = await world.run(['task', 'add', '--from', '-'], {
    input: '- title: Fine\n- title: Not fine\n  developer: nobody\n',
  });
  expect([code, receipt.error]).toEqual([4, expect.stringMatching(/^stdin, line 2: .*nobody.* No task was added/)]);
  expect(await state()).toEqual(before);
});

test('a backlog is whole after a crash among its starts, and a repeated request adds nothing', async () => {
  const [before, { daemon }] = [await countTasks(), await world.query('status')];
  const parent = (await world.query('task add', { title: 'Parent', developer: 'held' })).task_id;
  const input = { from: { name: 'b.md', text: '- Task\n'.repeat(12) }, after: [parent] };
  const options = { env: world.env, cwd: world.repo, request: 'backlog' };
  // It does not reconnect, so only the next daemon can add the rest.
  const first = call('task add', input, { ...options, start: false }).catch(() => {});
  const batches = join(world.home, 'batches');
  await until(
    async () =>
      (existsSync(batches) && readdirSync(batches).some((name) => name.endsWith('.json'))) ||
      (await countTasks()) > before + 1,
  );
  process.kill(daemon.pid, 'SIGKILL');
  await first;
  await until(async () => (await countTasks()) === before + 13);
  expect((await call('task add', input, options)).task_ids).toHaveLength(12);
  expect(await countTasks()).toBe(before + 13);
});

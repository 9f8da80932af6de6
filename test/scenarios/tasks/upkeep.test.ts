import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, answer, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { World } from '../../support/world';

const world = new World();
const USAGE = { input_tokens: 12_000, output_tokens: 300, cost_usd: 0.25 };

beforeAll(() => {
  world.configure({
    pools: { agents: { capacity: 4 } },
    limits: { backoff_first: '1s' },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      ok: world.agent('ok', APPROVE),
      metered: world.agent(
        'metered',
        `${onFirstRun(answer({ stop: 'outage', usage: USAGE }))}\n${DEVELOP}; ${answer({ usage: USAGE })}`,
      ),
      capped: world.agent('capped', capFor(3600)),
      unpaid: world.agent('unpaid', answer({ stop: 'billing' })),
    },
  });
});
afterAll(() => world.close());

const add = (developer, options?) => world.add('Work', ['--developer', developer, '--reviewer', 'ok'], options);
const finished = async (options?) => world.reaches(await add('dev', options), 'done');

test('report adds up tokens, cost and time, also of a wait that is still going on', async () => {
  expect((await world.spawn(['report']).done).stdout).toBe('No tasks to report on.\n');
  const ids = [await add('metered'), await add('metered'), await add('capped')];
  const done = await world.reaches(ids[0], 'done');
  await world.reaches(ids[1], 'done');
  await world.reaches(ids[2], 'usage_cap');

  const { tasks, profiles, total } = await world.ok(['report']);
  expect(tasks.map(({ id }) => id)).toEqual(ids);
  expect(tasks[0]).toMatchObject({ runs: 3, input_tokens: 24_000, output_tokens: 600, cost_usd: 0.5 });
  const { working, waiting, retrying, human } = tasks[0].ms;
  expect(working + waiting + retrying + human).toBe(Date.parse(done.finished_at) - Date.parse(done.spans[0].from));
  expect(Math.min(working, retrying)).toBeGreaterThan(0);
  expect(profiles).toMatchObject([
    { name: 'capped', tasks: 1, runs: 1 },
    { name: 'metered', tasks: 2, runs: 4, cost_usd: 1 },
    { name: 'ok', tasks: 2, runs: 2, cost_usd: 0 },
  ]);
  expect(total).toMatchObject({ runs: 7, input_tokens: 48_000 });

  const recent = await world.ok(['report', '--since', '0']);
  expect(recent.tasks.map(({ id }) => id)).toEqual([ids[2]]);
  expect(recent.total.ms.waiting).toBeGreaterThan(tasks[2].ms.waiting);
  expect((await world.spawn(['report']).done).stdout).toMatch(/^metered +2 +4 +48k +1200 +\$1\.00 /m);
  expect((await world.run(['report', '--since', 'a week'])).code).toBe(4);
});

test('prune removes a finished worktree and its runs, keeps the branch, and reopen still works', async () => {
  const cwd = world.makeRepo('with-env', {
    '.gitignore': 'built\n',
    'layby.yaml': { copy: ['.env'], setup: 'touch built' },
  });
  world.write('with-env/.env', 'KEY=1');
  const { id, worktree, branch, head } = await finished({ cwd });
  expect((await world.ok(['prune', id, '--older-than', '1h'])).removed).toEqual([]);
  expect((await world.ok(['prune', id, '--dry-run'])).removed).toHaveLength(1);
  expect(existsSync(worktree)).toBe(true);

  expect(await world.ok(['prune', id])).toMatchObject({ removed: [{ task_id: id }], kept: [] });
  expect([worktree, join(world.home, 'tasks', id, 'runs')].filter(existsSync)).toEqual([]);
  expect(world.git(cwd, 'worktree', 'list')).not.toContain(id);
  expect(world.git(cwd, 'rev-parse', branch)).toBe(head);
  expect((await world.ok(['task', 'diff', id])).diff).toContain('+round 1');
  expect((await world.ok(['prune', id])).removed).toEqual([]);

  await world.ok(['task', 'reopen', id, '--note', 'More.']);
  await world.reaches(id, 'done');
  expect(world.git(cwd, 'show', `${branch}:work-${id}.txt`)).toBe('round 1\nround 2');
  expect(['built', '.env'].every((name) => existsSync(join(worktree, name)))).toBe(true);
});

test('a task that was merged, pruned and lost its branch reopens from its own work', async () => {
  const cwd = world.makeRepo('merged');
  const { id, branch } = await finished({ cwd });
  world.git(cwd, 'merge', '-q', branch);
  await world.ok(['prune', id]);
  world.git(cwd, 'branch', '-d', branch);
  await world.ok(['task', 'reopen', id, '--note', 'More.']);
  await world.reaches(id, 'done');
  expect(world.git(cwd, 'show', `${branch}:work-${id}.txt`)).toBe('round 1\nround 2');
});

test('prune keeps unsaved work, and leaves an unfinished task alone', async () => {
  world.git(world.repo, 'config', 'status.showUntrackedFiles', 'no');
  const edit = (worktree) => world.write(join(worktree, 'README.md'), 'Edited.');
  const cases = [
    [/README.md/, edit],
    [/notes.txt/, (worktree) => world.write(join(worktree, 'notes.txt'), 'Mine.')],
    [
      /on no branch/,
      (worktree) =>
        [
          ['checkout', '--detach'],
          ['commit', '--allow-empty', '-m', 'Stray'],
        ].map((args) => world.git(worktree, ...args)),
    ],
    [
      /assume-unchanged/,
      (worktree) => [world.git(worktree, 'update-index', '--assume-unchanged', 'README.md'), edit(worktree)],
    ],
    [/no longer a git worktree/, (worktree) => rmSync(join(worktree, '.git'))],
  ] as const;
  const tasks = await Promise.all(cases.map(() => finished()));
  for (const [index, [, spoil]] of cases.entries()) spoil(tasks[index].worktree);
  const open = await world.reaches(await add('unpaid'), 'needs_human');

  const { kept } = await world.ok(['prune']);
  for (const [index, [reason]] of cases.entries()) {
    expect(kept.find(({ task_id }) => task_id === tasks[index].id).reason).toMatch(reason);
  }
  expect([...tasks, open].every(({ worktree }) => existsSync(join(worktree, 'README.md')))).toBe(true);
  expect((await world.run(['prune', open.id])).code).toBe(10);
  expect((await world.run(['prune', 'nothing'])).code).toBe(11);
});

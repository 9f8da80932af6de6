import { answer } from '../../support/agents';
import { Morning } from '../../support/morning';

let world: Morning;
beforeAll(() => {
  world = new Morning();
});
afterAll(() => world.close());

const idsOf = async (repo: string) => (await world.unlanded(repo)).map(({ id }) => id);

test('review shows what a person needs to decide, for this repository or for all', async () => {
  const [repo, other] = [world.project({ shared: 'old\n' }), world.project()];
  const [first, second, question] = await world.finished(
    repo,
    `echo one >shared; seq 3 >café; ${answer({ summary: 'Counted \u001b[31mto three.', usage: { input_tokens: 5, output_tokens: 2, cost_usd: 0.5 } })}`,
    'echo two >shared',
    answer({ summary: 'It is in shared.' }),
  );
  const [elsewhere] = await world.finished(other, 'touch a');
  world.commit(repo, { shared: 'one\n' });

  expect(await world.unlanded(repo)).toMatchObject([
    {
      id: first,
      diffstat: { files: 2, insertions: 4, deletions: 1, changes: [{ path: 'café' }, { path: 'shared' }] },
      verdict: 'approved',
      findings: [],
      check: 'passed',
      cost_usd: 0.5,
      tokens: 7,
      merges_cleanly: true,
    },
    { id: second, merges_cleanly: false, conflicts: ['shared'], overlaps: [first] },
    { id: question, summary: 'It is in shared.', diffstat: { files: 0 }, check: 'none' },
  ]);
  const all = await world.ok(['review', '--all'], { cwd: world.dir });
  expect(all.tasks.map(({ id }) => id)).toEqual([first, second, question, elsewhere]);
  const { stdout } = await world.spawn(['review'], { cwd: repo }).done;
  expect(stdout).toMatch(/Counted to three\..*\$0\.50.*conflicts with main in shared.*none; it is an answer/s);
  for (const command of ['status', 'inbox'])
    expect((await world.spawn([command]).done).stdout).toContain('4 finished tasks to review');

  expect((await world.ok(['task', 'drop', second])).task.status).toBe('closed');
  await world.ok(['land', question]);
  expect([await idsOf(repo), await world.remains(second)]).toEqual([[first], { branch: true, worktree: true }]);
  expect((await world.run(['task', 'drop', question])).code).toBe(10);
});

test('work that the user merged, squashed or picked counts as landed, until they take it back', async () => {
  const repo = world.project();
  const ids = await world.finished(
    repo,
    'echo 1 >merged',
    'echo 1 >squashed',
    'echo 1 >picked',
    'echo 1 >half; echo 1 >other',
  );
  const [merged, squashed, picked, half] = ids.map((id) => `layby/${id}`);
  const start = world.commit(repo, { mine: '' });
  world.git(repo, 'merge', '-q', '--no-edit', merged);
  world.git(repo, 'merge', '-q', '--squash', squashed);
  const squash = world.commit(repo, { more: '' }, 'Squashed, with more');
  world.git(repo, 'cherry-pick', picked);
  world.git(repo, 'checkout', half, '--', 'half');
  world.commit(repo, { squashed: 'changed since\n', other: 'something else\n' });

  expect(await idsOf(repo)).toEqual([ids[3]]);
  expect((await world.task(ids[1])).landed).toMatchObject({ commit: squash, by_hand: true });
  expect((await world.ok(['land', ids[1]])).landed).toEqual([ids[1]]);
  const next = await world.queue(repo, 'touch next', { flags: ['--after', ids[1]] });
  await world.reaches(next, 'done');
  expect([world.developerRuns(next), (await world.unlanded(repo))[1].diffstat.files]).toEqual([1, 1]);

  world.git(repo, 'reset', '-q', '--hard', start);
  expect(await idsOf(repo)).toEqual([...ids, next]);
});

test("a person's own commits land with the branch, and commits that the base has dropped do not", async () => {
  const repo = world.project();
  const start = world.tip(repo);
  world.commit(repo, { secret: 'oops\n' });
  const [id] = await world.finished(repo, 'touch a');
  world.git(repo, 'reset', '-q', '--hard', start);
  world.commit((await world.task(id)).worktree, { fixup: '' });

  expect((await world.unlanded(repo))[0].diffstat.files).toBe(2);
  expect((await world.ok(['task', 'diff', id])).diff).toContain('fixup');
  await world.ok(['land', id]);
  expect(world.git(repo, 'log', '--format=', '--name-only', `${start}..main`)).toBe('a\nfixup');

  world.git(repo, 'reset', '-q', '--hard', start);
  await world.ok(['land', id]);
  expect(world.filesOf(repo)).toEqual(['a', 'fixup']);
});

// The terminal as a daily tool: lists, several ids, and clearing up.
import { existsSync } from 'node:fs';
import { Morning } from '../../support/morning';

const world = new Morning();
afterAll(() => world.close());

const shown = async (args, cwd) => (await world.spawn(args, { cwd }).done).stdout;

test.concurrent('prune --merged takes merged, squashed and empty branches, and its dry run says the same', async () => {
  const repo = world.newRepo();
  const names = ['merged', 'squashed', 'added-to', 'locked', 'elsewhere'];
  const ids = await world.finished(repo, ...names.map((name) => `seq 9 >${name}`), 'echo Only an answer');
  const [merged, squashed, addedTo, locked, elsewhere, empty] = await Promise.all(ids.map((id) => world.task(id)));
  for (const { branch } of [merged, addedTo, locked, elsewhere]) world.git(repo, 'merge', '-q', '--no-edit', branch);
  world.git(repo, 'merge', '--squash', squashed.branch);
  world.git(repo, 'commit', '-qm', 'Squashed');
  world.commit(addedTo.worktree, { later: 'Mine' });
  world.git(repo, 'worktree', 'lock', locked.worktree);
  await world.query('prune', { ids: [elsewhere.id] });
  world.git(repo, 'worktree', 'add', '-q', `${repo} other`, elsewhere.branch);

  const text = await shown(['prune', ...ids, '--merged', '--dry-run'], repo);
  expect(text).toMatch(new RegExp(`^  ${merged.id} +\\d+ KB +${merged.title}$.*^That would free \\d+ KB`, 'ms'));
  const planned = await world.query('prune', { ids, merged: true, dry_run: true });
  expect(existsSync(merged.worktree)).toBe(true);
  expect(await world.query('prune', { ids, merged: true })).toEqual({ ...planned, dry_run: false });
  expect(planned).toMatchObject({
    branches: [
      { branch: merged.branch, why: 'merged' },
      { branch: squashed.branch, why: 'merged' },
      { branch: empty.branch, why: 'empty' },
    ],
    kept: [
      { task_id: locked.id, reason: expect.stringContaining('is locked') },
      { branch: elsewhere.branch, reason: expect.stringContaining('is checked out') },
    ],
  });
  const left = world.git(repo, 'for-each-ref', '--format=%(refname:short)', 'refs/heads/layby').split('\n');
  expect(left).toEqual([addedTo, locked, elsewhere].map(({ branch }) => branch).sort());

  world.git(repo, 'reflog', 'expire', '--expire=now', '--all');
  world.git(repo, 'gc', '-q', '--prune=now');
  expect(await shown(['task', 'diff', squashed.branch, '--stat'], repo)).toBe(
    'squashed  |  +9 -0\n1 file changed, 9 insertions(+), 0 deletions(-)\n',
  );
});

test.concurrent('lists say which repository and why a task stands still, and a command takes several tasks', async () => {
  const [api, other] = ['one/api', 'two/api'].map((name) => world.makeRepo(name, { 'layby.yaml': { setup: 'false' } }));
  const ids = await Promise.all([api, api, other].map((repo) => world.queue(repo, ':')));
  for (const id of ids) await world.reaches(id, 'needs_human');

  const list = await shown(['task', 'list'], api);
  expect(list).toMatch(new RegExp(`^${ids[2]} +needs you: setup failed +1/3 +two/api +\\d+[sm] +work-\\d+$`, 'm'));
  const listed = async (...flags) =>
    (await world.ok(['task', 'list', ...flags], { cwd: other })).tasks.map(({ id }) => id).sort();
  expect([await listed('--repo'), await listed('--repo', 'one/api')]).toEqual([[ids[2]], ids.slice(0, 2).sort()]);
  expect((await world.query('inbox', { repo: other })).inbox).toMatchObject([{ task_id: ids[2], repo: other }]);
  await expect(world.query('task list', { repo: 'nowhere' })).rejects.toMatchObject({ kind: 'not_found' });
  expect((await world.run(['task', 'resolve', ids[0], 'yes'])).receipt.error).toMatch(/use resume, close\.$/);

  await expect(world.query('task cancel', { ids: [ids[0], 'nothing'] })).rejects.toMatchObject({ kind: 'not_found' });
  expect((await world.ok(['task', 'resume', ids[0], `layby/${ids[1]}`, ids[1]])).task_ids).toEqual(ids.slice(0, 2));
  await world.query('task cancel', { id: ids[0] });
  await world.reaches(ids[0], 'closed');
  const { code, receipt } = await world.run(['task', 'cancel', ...ids]);
  expect([code, receipt.task_ids, receipt.refused]).toMatchObject([10, ids.slice(1), [{ task_id: ids[0] }]]);
  for (const id of ids) await world.reaches(id, 'closed');
});

test.concurrent('a note takes a task out of the landing line, and what it asks for lands too', async () => {
  const repo = world.project();
  const [id] = await world.finished(repo, ['echo 1 >first', 'echo 2 >asked-for']);
  const { done, release } = await world.landHeld(repo, [id]);
  await world.query('task say', { id, text: 'One more file' });
  release();
  expect((await done).code).toBe(0);
  expect([world.filesOf(repo), world.developerRuns(id)]).toEqual([['asked-for', 'first'], 2]);
});

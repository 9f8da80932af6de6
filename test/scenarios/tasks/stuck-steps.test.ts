// Steps that hang or keep failing: a person hears of it, the slot goes back, and `cancel` works.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, answer, DEVELOP, onFirstRun, waitForFile } from '../../support/agents';
import { lockOf } from '../../support/waits';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const add = (cwd, developer = 'dev', reviewer = 'ok') =>
  world.add('Work', ['--developer', developer, '--reviewer', reviewer], { cwd });
const asked = (id) => world.reaches(id, ({ action }) => action);
const configure = (limits = {}) =>
  world.configure({
    limits,
    pools: { agents: { capacity: 1 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      ok: world.agent('ok', APPROVE),
      locking: world.agent(
        'locking',
        `mkdir -p cache/mod && touch cache/mod/file && chmod -R a-w cache
        ${onFirstRun(answer({ verdict: 'changes_requested', summary: 'More.', findings: [] }))}; ${APPROVE}`,
      ),
    },
  });
beforeEach(() => configure());
afterAll(() => world.close());

/** A repository in which git calls a program that hangs, and ignores SIGTERM. */
function hangingIn(name, settings, files = {}) {
  const repo = world.makeRepo(name, files);
  const program = `hang-${name}`;
  world.script(program, `trap '' TERM; echo $$ >>"$WORLD/${name}.pids"; exec sleep 300`);
  for (const [key, value] of Object.entries(settings)) world.git(repo, 'config', key, value ?? program);
  return { repo, hanging: () => world.lines(`${name}.pids`).map(Number).filter(isRunning) };
}
const SIGNED = { 'commit.gpgsign': 'true', 'gpg.program': null };

test('a signer that waits goes to a person, and the finished run is not paid for again', async () => {
  configure({ signing: '1s' });
  const { repo, hanging } = hangingIn('signer', SIGNED);
  const id = await add(repo);
  expect((await asked(id)).action.reason).toContain('passphrase');
  expect((await lockOf(world, 'agents')).holders).toEqual([]);
  await until(() => hanging().length === 0);

  configure();
  world.git(repo, 'config', 'commit.gpgsign', 'false');
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
});

test("cancel ends a signer, an earlier daemon's too, and keeps the work unsigned", async () => {
  configure({ signing: '1h' });
  const { repo, hanging } = hangingIn('cancelled', SIGNED);
  const id = await add(repo);
  await until(() => hanging().length > 0);
  await world.crash(['daemon']);
  await world.ok(['task', 'cancel', id]);
  const { branch } = await world.reaches(id, 'closed');
  await until(() => hanging().length === 0);
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`work-${id}.txt`);
});

test('cancel ends a checkout that hangs, and a task that waits behind it', async () => {
  const { repo, hanging } = hangingIn(
    'smudge',
    { 'filter.slow.smudge': null },
    { '.gitattributes': '*.md filter=slow' },
  );
  const first = await add(repo);
  await until(() => hanging().length > 0);
  const second = await add(repo);
  for (const id of [second, first]) {
    await world.ok(['task', 'cancel', id]);
    await world.reaches(id, 'closed');
  }
  await until(() => hanging().length === 0);
});

test('work that cannot be committed at a cancel stays in the worktree, and the task says so', async () => {
  const { repo, hanging } = hangingIn(
    'clean',
    { 'filter.slow.clean': null },
    { '.gitattributes': '*.txt filter=slow' },
  );
  const id = await add(repo, 'slow');
  await until(() => world.read(`home/worktrees/${id}/work-${id}.txt`));
  await world.ok(['task', 'cancel', id]);
  const { events, worktree } = await world.reaches(id, 'closed');
  expect(events.map(({ type }) => type)).toContain('work_not_committed');
  expect(world.read(join(worktree, `work-${id}.txt`))).toBe('round 1\n');
  expect((await world.spawn(['task', 'show', id]).done).stdout).toContain('could not be committed');
  await until(() => hanging().length === 0);
});

test('a step that keeps failing goes to a person with its cause, and gives its slot back', async () => {
  const id = await add(world.repo, 'slow');
  await world.reaches(id, ({ running }) => running);
  // The folder of its next run cannot be made.
  const obstacle = world.write(`home/tasks/${id}/runs/00002-reviewer`, '');
  world.write(`${id}.go`, '');
  expect((await asked(id)).action.reason).toContain(obstacle);
  expect((await lockOf(world, 'agents')).holders).toEqual([]);
  expect((await world.ok(['task', 'cancel', id])).task_id).toBe(id);
  await world.reaches(id, 'closed');
});

test('a task whose saved environment cannot be read can still be cancelled', async () => {
  const id = await add(world.repo, 'slow');
  await world.reaches(id, ({ running }) => running);
  const file = join(world.home, 'env', `task-${id}.json`);
  rmSync(file);
  mkdirSync(file);
  world.write(`${id}.go`, '');
  expect((await asked(id)).action.reason).toContain(file);
  await world.ok(['task', 'cancel', id]);
  await world.reaches(id, 'closed');
  expect((await lockOf(world, 'agents')).holders).toEqual([]);
});

test('read-only folders in the review checkout stop neither the next review nor the end', async () => {
  const id = await add(world.repo, 'dev', 'locking');
  expect(await world.reaches(id, ({ status, action }) => status === 'done' || action)).toMatchObject({
    round: 2,
    action: null,
  });
  await until(() => !world.git(world.repo, 'worktree', 'list').includes(`reviews/${id}`));
});

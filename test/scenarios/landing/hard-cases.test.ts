import { answer, waitForFile } from '../../support/agents';
import { Morning } from '../../support/morning';
import { until } from '../../support/world';

let world: Morning;
beforeAll(() => {
  world = new Morning({ limits: { repairs: 0 } });
});
afterAll(() => world.close());

const land = (repo: string, ...args: string[]) => world.run(['land', ...args], { cwd: repo });
const idsOf = async (repo: string) => (await world.unlanded(repo)).map(({ id }) => id);

async function finish(repo: string, script: string, ...flags: string[]) {
  const id = await world.queue(repo, script, { flags });
  await world.reaches(id, 'done');
  return id;
}

test("what is in one task's way holds up no other, whatever git's merge settings, and typing --squash later counts", async () => {
  const repo = world.project({ '.gitignore': 'local\n' });
  const [ignored, folder, free] = await world.finished(
    repo,
    'echo theirs >local; : >.gitignore',
    'mkdir notes; touch notes/new',
    'touch free',
  );
  world.git(repo, 'config', 'branch.main.mergeOptions', '-s ours --squash --autostash');
  world.git(repo, 'config', 'pull.twohead', 'ours');
  for (const name of ['local', 'notes']) world.write(`${repo}/${name}`, 'precious\n');
  const { code, receipt } = await land(repo, '--all');
  expect([code, receipt.landed, world.checks(repo)]).toEqual([10, [free], [world.tip(repo)]]);
  expect(receipt.error).toMatch(/overwrite local, which git does not track.*\n.*changes to notes, /);
  expect((await land(repo, folder, '--onto', 'other')).receipt.error).toContain('is on its way to main');

  world.git(repo, 'clean', '-qfx');
  const { landed, error } = (await land(repo, '--all', '--squash')).receipt;
  expect([landed, error]).toEqual([[ignored, folder], undefined]);
  expect(world.git(repo, 'rev-list', '--merges', 'main')).toBe('');
});

test('--all leaves out a deleted branch and one whose name has a new owner, and passes over a task with no base', async () => {
  const repo = world.project();
  world.git(repo, 'branch', 'gone');
  const [merged, deleted, baseless] = await Promise.all([
    finish(repo, 'touch merged', '--branch', 'fix'),
    finish(repo, 'touch deleted'),
    finish(repo, 'touch baseless', '--base', 'gone'),
  ]);
  await world.ok(['prune', merged, deleted]);
  world.git(repo, 'merge', '-q', 'fix');
  world.git(repo, 'branch', '-qD', 'fix', 'gone', `layby/${deleted}`);
  const heir = await finish(repo, 'touch heir', '--branch', 'fix');
  expect(await idsOf(repo)).toEqual([baseless, heir]);
  expect((await land(repo, heir, '--onto', 'fix')).receipt.error).toContain('cannot land on its own branch');

  const { code, receipt } = await land(repo, '--all');
  expect([code, receipt.landed, world.filesOf(repo)]).toEqual([10, [heir], ['heir', 'merged']]);
  expect(receipt.error).toContain(`layby land ${baseless} --onto BRANCH`);
});

test('a task takes along the work that it builds on, also across an answer, and no other', async () => {
  const repo = world.project();
  const first = await world.queue(repo, 'touch first', { later: 'touch unasked' });
  const question = await world.queue(repo, answer({ summary: 'Yes.' }), { flags: ['--after', first] });
  const [second, third] = await Promise.all([
    finish(repo, 'echo more >first; touch second', '--after', question),
    finish(repo, 'touch third', '--after', first),
  ]);
  expect((await world.unlanded(repo)).filter(({ merges_cleanly }) => !merges_cleanly)).toEqual([]);
  expect((await land(repo, second, '--squash')).receipt.landed).toEqual([first, second]);

  await world.ok(['task', 'reopen', first, '--note', 'More.'], { cwd: repo });
  await world.reaches(first, 'done');
  expect((await land(repo, third)).receipt.landed).toEqual([third]);
  expect(world.filesOf(repo)).toEqual(['first', 'second', 'third']);
});

test('with limits.repairs at 0 a person is asked first, and their retry gets the repair, and a cancel there leaves its diff true', async () => {
  const repo = world.project({ shared: 'old\n' });
  const [id] = await world.finished(repo, ['echo one >shared', waitForFile('never')]);
  world.commit(repo, { shared: 'two\n' });
  expect([(await land(repo, id)).code, world.developerRuns(id)]).toEqual([10, 1]);
  await world.ok(['task', 'resolve', id, 'retry']);
  await until(() => world.developerRuns(id) === 2);
  await world.ok(['task', 'cancel', id]);
  await world.reaches(id, 'closed');
  expect((await world.ok(['task', 'diff', id])).diff).toMatch(/-old\n\+one\n$/);
});

test('nobody is asked about a red base that was fixed during its check', async () => {
  const repo = world.project();
  const [id] = await world.finished(repo, 'touch a');
  world.commit(repo, { bad: '' });
  const { done, release } = await world.landHeld(repo, [id]);
  world.git(repo, 'revert', '--no-edit', 'HEAD');
  release();
  expect([(await done).code, world.filesOf(repo)]).toEqual([0, ['a']]);
});

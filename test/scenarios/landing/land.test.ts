import { rmSync } from 'node:fs';
import { lineOf } from '../../../src/engine/landing/lines';
import { commandLine } from '../../../src/system/processes/identity';
import { waitForFile } from '../../support/agents';
import { Morning } from '../../support/morning';
import { temporalCli } from '../../support/temporal-cli';
import { until } from '../../support/world';

let world: Morning;
beforeAll(() => {
  world = new Morning({ limits: { repairs: 1 } });
});
afterAll(() => world.close());

const land = (repo: string, ...args: string[]) => world.run(['land', ...args], { cwd: repo });

test('green branches land after one check, on the commit that passed, and leave nothing behind', async () => {
  const repo = world.project();
  const ids = await world.finished(repo, 'echo a >a', 'echo b >b', `echo c >c; echo 'check: "false"' >layby.yaml`);
  world.write(`${repo}/README.md`, 'My own edit\n');
  expect((await world.ok(['status'])).to_review).toBe(3);

  const { code, receipt } = await land(repo, '--all');
  expect([code, receipt.landed]).toEqual([0, ids]);
  expect(world.checks(repo)).toEqual([world.tip(repo)]);
  expect(world.filesOf(repo)).toEqual(['a', 'b', 'c']);
  expect(world.git(repo, 'status', '--short')).toBe('M README.md');
  for (const id of ids) {
    expect(await world.task(id)).toMatchObject({
      status: 'done',
      landed: { commit: expect.any(String) },
      usage: { runs: 2 },
    });
    expect(await world.remains(id)).toEqual({ branch: false, worktree: false });
  }
  expect((await world.ok(['task', 'diff', ids[1]])).diff).toMatch(/^diff --git a\/b b\/b\n[\s\S]*\+b\n$/);
  expect((await world.ok(['inbox'])).to_review).toBe(0);
  expect((await land(repo, ids[0])).code).toBe(0);
  expect(world.checks(repo)).toHaveLength(1);
  await until(() => world.git(repo, 'worktree', 'list').split('\n').length === 1);
});

test('a conflict and a failure of the combination go back to their developers, and the others do not wait', async () => {
  const repo = world.project({ shared: 'old\n' }, { setup: '! grep ======= shared' });
  const [first, conflicting, clashing, last] = await world.finished(
    repo,
    'echo one >shared; touch left',
    ['echo two >shared', `${waitForFile('repair')}; printf 'one\\ntwo\\n' >shared`],
    ['touch right', `${waitForFile('repair')}; mv right further`],
    'touch last',
  );
  const landing = world.start(['land', '--all'], { cwd: repo });
  for (const id of [first, last]) await world.reaches(id, (task) => task.landed);
  for (const id of [conflicting, clashing]) await until(() => world.developerRuns(id) === 2);
  await world.crash(['daemon']);
  world.write('repair', '');

  expect((await landing.done).code).toBe(0);
  expect(world.filesOf(repo)).toEqual(['further', 'last', 'left', 'shared']);
  expect(world.read(`${repo}/shared`)).toBe('one\ntwo\n');
  expect(world.read(`${conflicting}.developer.prompt`)).toMatch(/stopped at conflicts[\s\S]*- shared/);
  expect(world.read(`${clashing}.developer.prompt`)).toContain('left meets right');
  for (const id of [conflicting, clashing])
    expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1', 'developer 2', 'reviewer 2']);
  expect((await world.ok(['task', 'diff', clashing])).diff.match(/^diff .*/gm)).toEqual([
    'diff --git a/further b/further',
  ]);
});

test('after limits.repairs a person is asked', async () => {
  const repo = world.project({ shared: 'old\n' });
  const overtake = `echo theirs-$RUN >"${repo}/shared"; git -C "${repo}" commit -qam Mine`;
  const [id] = await world.finished(repo, [`echo one >shared; ${overtake}`, `echo both >shared; ${overtake}`]);
  const { code, receipt } = await land(repo, id);
  expect([code, receipt.code, receipt.error]).toEqual([
    10,
    'NEEDS_HUMAN',
    expect.stringContaining('conflicts with main, in shared'),
  ]);
  expect([(await world.task(id)).action.type, world.developerRuns(id)]).toEqual(['attempts_exhausted', 2]);
});

test('a red base costs no agent run, and its tasks go on by themselves once a fix has landed', async () => {
  const repo = world.project();
  const ids = await world.finished(repo, 'touch a', 'touch b');
  const red = world.commit(repo, { bad: '' });
  const { code, receipt } = await land(repo, '--all');
  expect([code, receipt.error, world.tip(repo)]).toEqual([10, expect.stringContaining('main is red by itself'), red]);

  await world.queue(repo, 'rm bad', { flags: ['--deliver', 'land'] });
  for (const id of ids) await world.reaches(id, (task) => task.landed);
  expect([world.filesOf(repo), ids.map((id) => world.developerRuns(id))]).toEqual([
    ['a', 'b'],
    [1, 1],
  ]);
});

test("the user's edits, ignored files and rebase stop only what would touch them", async () => {
  const repo = world.project({ mine: 'old\n', '.gitignore': 'local\n' });
  const [overlapping, other, ignored] = await world.finished(
    repo,
    'echo new >mine',
    'touch other',
    'echo theirs >local; : >.gitignore',
  );
  world.write(`${repo}/mine`, 'unsaved\n');
  world.write(`${repo}/local`, 'precious\n');
  const { code, receipt } = await land(repo, overlapping, other);
  expect([code, receipt.landed, receipt.error]).toEqual([10, [other], expect.stringContaining('changes to mine')]);
  expect((await land(repo, ignored)).receipt.error).toContain('overwrite local, which git does not track');
  expect([world.read(`${repo}/mine`), world.read(`${repo}/local`)]).toEqual(['unsaved\n', 'precious\n']);

  world.git(repo, 'checkout', 'mine');
  const before = world.tip(repo);
  world.git(repo, '-c', 'sequence.editor=echo break >', 'rebase', '-i', 'HEAD');
  expect((await land(repo, overlapping)).receipt.error).toContain('A rebase is under way on main');
  expect(world.tip(repo)).toBe(before);
  world.git(repo, 'rebase', '--abort');
  expect([(await land(repo, overlapping)).code, world.read(`${repo}/mine`)]).toEqual([0, 'new\n']);
});

test('a commit that the user makes during the check stays, a cancel takes a task out, and a reboot lands nothing twice', async () => {
  const repo = world.project();
  const [kept, cancelled] = await world.finished(repo, 'touch kept', 'touch cancelled');
  const { release } = await world.landHeld(repo, ['--all', '--squash']);
  expect((await world.task(kept)).waiting.reason).toBe('landing');
  expect((await world.ok(['task', 'cancel', cancelled])).task.status).toBe('closed');
  await until(() => world.checks(repo).length === 2);
  await world.reboot();
  await world.ok(['start']);
  await until(() => world.checks(repo).length === 3);
  world.commit(repo, { own: '' }, 'Mine');
  release();

  expect((await land(repo, kept)).code).toBe(0);
  expect(world.git(repo, 'log', '--format=%s').split('\n')).toEqual([expect.stringMatching(/^work-/), 'Mine', 'Start']);
  expect([world.filesOf(repo), world.checks(repo).at(-1)]).toEqual([['kept', 'own'], world.tip(repo)]);
  expect(await world.remains(cancelled)).toEqual({ branch: true, worktree: true });
  // Its work was approved, so it can still land, also on a base that is not checked out.
  world.git(repo, 'switch', '-qc', 'elsewhere');
  expect((await land(repo, cancelled)).code).toBe(0);
  expect([world.filesOf(repo), world.filesOf(repo, 'HEAD')]).toEqual([
    ['cancelled', 'kept', 'own'],
    ['kept', 'own'],
  ]);
});

test('a chain lands squashed, and reopen and --after go on from the base', async () => {
  const repo = world.project();
  const first = await world.queue(repo, 'echo 1 >count', { later: 'echo again >>count' });
  const second = await world.queue(repo, 'echo 2 >count', { flags: ['--after', first] });
  await world.reaches(second, 'done');
  expect((await land(repo, second, '--squash')).receipt.landed).toEqual([first, second]);
  expect([world.git(repo, 'rev-list', '--count', 'main'), world.checks(repo).length]).toEqual(['3', 1]);
  world.git(repo, 'gc', '-q', '--prune=now');
  expect((await world.ok(['task', 'diff', second])).diff).toMatch(/-1\n\+2\n$/);

  const third = await world.queue(repo, 'echo 3 >>count', { flags: ['--after', first, '--deliver', 'land'] });
  await world.reaches(third, (task) => task.landed && task.finished_at);
  await world.ok(['task', 'reopen', first, '--note', 'More.'], { cwd: repo });
  expect((await world.reaches(first, 'done')).landed).toBeUndefined();
  expect((await world.ok(['task', 'diff', first])).diff.match(/^[-+]\w.*/gm)).toEqual(['+again']);
  expect((await land(repo, first)).code).toBe(0);
  expect([world.read(`${repo}/count`), world.git(repo, 'rev-list', '--count', 'main')]).toEqual(['2\n3\nagain\n', '5']);
});

test('what an agent added, and a change to layby.yaml, wait for a person', async () => {
  const repo = world.project({}, { task: { deliver: 'land', reviewer: 'ok' } });
  world.write('work-0.sh', 'touch child');
  const parent = await world.queue(
    repo,
    `touch parent; layby task add work-0; layby land --all; echo $? >"$WORLD/inside"`,
  );
  const settings = await world.queue(repo, 'echo "setup: \'true\'" >>layby.yaml');
  await world.reaches(parent, (task) => task.landed && task.finished_at);
  const child = (await world.query('task list')).tasks.find((task) => task.parent === parent).id;
  for (const id of [child, settings]) await world.reaches(id, 'done');
  expect([world.read('inside'), world.filesOf(repo)]).toEqual(['10\n', ['parent']]);
  expect((await world.unlanded(repo)).map((item) => item.not_landed).sort()).toEqual([
    'an agent added it',
    "it changes layby's settings for the repository",
  ]);

  expect((await world.unlanded(repo)).map(({ base }) => base)).toEqual(['main', 'main']);

  expect((await land(repo, child)).code).toBe(0);
  expect(world.filesOf(repo)).toEqual(['child', 'parent']);
});

test("the base's install, setup and stack are there for the check, and unsaved work keeps a worktree", async () => {
  const repo = world.project({ '.gitignore': 'deps\nmade\n', lock: '' });
  const [id] = await world.finished(repo, 'touch a');
  const stack = { provider: 'command', up: 'echo up >>"$WORLD/stack"', down: 'echo down >>"$WORLD/stack"' };
  const settings = {
    install: { run: 'mkdir deps', key: ['lock'], paths: ['deps'] },
    setup: 'touch made',
    check: 'ls deps made a && test -n "$LAYBY_LEASE" && echo check >>"$WORLD/stack"',
    task: { stack: 'db' },
    stacks: { db: stack },
  };
  world.commit(repo, { 'layby.yaml': JSON.stringify(settings) });
  const notes = world.write(`${(await world.task(id)).worktree}/notes.txt`, 'mine');
  expect((await land(repo, id)).code).toBe(0);
  expect(world.lines('stack')).toEqual(['up', 'check', 'down']);
  expect([world.read(notes), await world.remains(id)]).toEqual(['mine', { branch: true, worktree: true }]);
  rmSync(notes);
});

test('what cannot land is refused before anything has', async () => {
  const repo = world.project();
  const [done] = await world.finished(repo, 'touch a');
  const open = await world.queue(repo, waitForFile('never'));
  const refusals = [
    [[done, open], 10, 'has not finished'],
    [[], 4, 'name the tasks to land'],
    [[done, '--onto', 'nowhere'], 4, '"nowhere" is not a local branch'],
  ] as const;
  for (const [args, exit, text] of refusals) {
    const { code, receipt } = await land(repo, ...args);
    expect([code, receipt.error]).toEqual([exit, expect.stringContaining(text)]);
  }
  await world.ok(['task', 'cancel', open]);
  expect((await land(repo, open)).receipt.error).toContain('closed before its work was approved');
  expect(world.filesOf(repo)).toEqual([]);
});

test('a line that is terminated in Temporal ends its check, and its tasks ask', async () => {
  const repo = world.project();
  const [id] = await world.finished(repo, 'touch a');
  const { done, release } = await world.landHeld(repo, [id]);
  const line = lineOf(await world.task(id)).id;
  await temporalCli(world, 'terminate', `landing/${line}`);
  expect((await done).receipt.error).toContain('stopped by an operator in Temporal');
  expect(world.processes().filter(({ pid }) => commandLine(pid).includes('.hold'))).toEqual([]);
  release();
  expect([(await land(repo, id)).code, world.filesOf(repo)]).toEqual([0, ['a']]);
});

test('a pause stops the check of a landing, which says so and starts again afterwards', async () => {
  const repo = world.project();
  const [id, cancelled] = await world.finished(repo, 'touch a', 'touch b');
  const { release } = await world.landHeld(repo, ['--all']);
  await world.ok(['pause', '--now']);
  const { done, output } = world.start(['land', id], { cwd: repo });
  await until(() => output.stderr.includes('layby unpause'));
  release();
  await world.ok(['task', 'cancel', cancelled]);
  expect([world.checks(repo).length, world.filesOf(repo)]).toEqual([1, []]);
  await world.ok(['unpause']);
  expect([(await done).code, world.filesOf(repo), world.checks(repo).length]).toEqual([0, ['a'], 2]);
});

// What a power cut does to a worktree, done by hand. test/real/power-cuts.test.ts cuts a real disk.
import { chmodSync, existsSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { startScript } from '../../../../src/engine/tasks/runs/start';
import { watchScript } from '../../../../src/engine/tasks/runs/watch';
import { commitWork } from '../../../../src/engine/tasks/workspace/commit';
import { knownIntact } from '../../../../src/engine/tasks/workspace/dirty-marker';
import { beginWriting } from '../../../../src/engine/tasks/workspace/repair';
import { powerCutNotice } from '../../../../src/engine/tasks/workspace/repair-files';
import { checkOutForReview, prepareWorkspace } from '../../../../src/engine/tasks/workspace/workspace';
import { saveEnv } from '../../../../src/home/environments';
import { reviewPath, runDir, taskEnvName, taskFile, worktreePath } from '../../../../src/home/task-files';
import { endingOf } from '../../../../src/system/processes/detached';
import { until, World } from '../../../support/world';

const world = new World();
process.env.LAYBY_HOME = world.home;
world.configure({ profiles: { dev: world.agent('dev', 'true') } });
beforeAll(() => jest.spyOn(console, 'error').mockImplementation(() => {}));
afterAll(() => world.close());

const { signal } = new AbortController();
const noPools = { pools: { idOf: String, line: () => ({ holders: new Map() }) } };
const FILES = { '.gitignore': 'deps/\n', old: 'old\n' };
let made = 0;

async function newTask() {
  const id = `task${++made}x`;
  const repo = world.makeRepo(id, FILES);
  world.write(`${repo}/.env`, 'SECRET=1\n');
  const [git_dir, worktree, branch] = [join(repo, '.git'), worktreePath(id), `layby/${id}`];
  const base_commit = world.git(repo, 'rev-parse', 'HEAD');
  const task = {
    id,
    title: 'Work',
    round: 1,
    repo,
    git_dir,
    worktree,
    branch,
    base: 'main',
    base_commit,
    head: null,
    developer: 'dev',
  };
  const input = { task, frozen: { copy: ['.env'] }, developed: true, acceptedPaths: [] };
  saveEnv(taskEnvName(id), world.env);
  const { worktreeGeneration } = await prepareWorkspace(input);
  let runs = 0;
  const nextRun = (kind) => `0000${++runs}-${kind}`;
  const it = {
    ...task,
    task,
    input,
    worktreeGeneration,
    admin: join(git_dir, 'worktrees', id),
    git: (...args) => world.git(worktree, ...args),
    write: (name, content) => world.write(join(worktree, name), content),
    read: (name) => world.read(join(worktree, name)),
    objectFile: (name) => join(git_dir, 'objects', it.git('rev-parse', name).replace(/^../, '$&/')),
    commit(name, content) {
      it.write(name, content);
      it.git('add', name);
      it.git('commit', '-qm', name);
      return it.git('rev-parse', 'HEAD');
    },
    async develop() {
      const run = nextRun('developer');
      world.write(join(runDir(id, run), 'pid'), '');
      await beginWriting(task, run);
      return runDir(id, run);
    },
    async setUp(script, watched = true) {
      const run = nextRun('setup');
      await startScript(input, { run, kind: 'setup' }, script, signal);
      if (watched) await watchScript(noPools, { task: id, run }, true, signal);
      else await until(() => endingOf(runDir(id, run)));
      return runDir(id, run);
    },
    restart: () => knownIntact.delete(id),
    prepare: () => prepareWorkspace(input),
    commitWork: () => commitWork(input, { unfinished: false, summary: '' }),
    /** The branch's changes, once the developer has run again and done nothing. */
    async finish() {
      await it.prepare();
      await it.develop();
      await it.commitWork();
      for (const command of ['fsck', 'gc']) world.git(repo, command);
      return world.git(repo, 'diff', '--numstat', 'main', branch).replaceAll('\t', ' ').split('\n');
    },
  };
  return it;
}

const DAMAGE = {
  emptied: (file) => truncateSync(file),
  zeroed: (file) => world.write(file, '\0'.repeat(statSync(file).size)),
  truncated: (file) => truncateSync(file, statSync(file).size >> 1),
};
function damage(how, ...files) {
  for (const file of files) {
    chmodSync(file, 0o600);
    DAMAGE[how](file);
  }
}

test('files that an unfinished run left blank are put back, and the developer is told', async () => {
  const it = await newTask();
  it.write('meant-earlier', '');
  await it.prepare();
  await it.develop();
  for (const [name, content] of Object.entries({ kept: 'a\n', old: '', 'odd\n*name': '', zeros: '\0\0\0' }))
    it.write(name, content);
  it.restart();
  expect(await it.commitWork()).toMatchObject({ problem: expect.stringContaining('went down') });
  expect(powerCutNotice(it.id)).toMatch(/lost power[\s\S]*"old"[\s\S]*"zeros"/);
  expect(await it.finish()).toEqual(['1 0 kept', '0 0 meant-earlier']);
  expect(powerCutNotice(it.id)).toBeUndefined();
});

test.each(['seen to end', 'that left an exit status'])('files that a run %s left empty are work', async (how) => {
  const it = await newTask();
  const dir = await it.develop();
  for (const name of ['old', 'new']) it.write(name, '');
  if (how !== 'seen to end') {
    world.write(`${dir}/exit`, '0\n');
    it.restart();
  }
  expect((await it.commitWork()).problem).toBeUndefined();
  expect(await it.finish()).toEqual(['0 0 new', '0 1 old']);
});

test('files that are behind the commits that survived are brought up to them', async () => {
  const it = await newTask();
  await it.develop();
  it.commit('twice', '1\n');
  it.commit('twice', '1\n2\n');
  it.commit('missing', '1\n');
  it.commit('edited', '1\n');
  it.git('rm', '-q', 'old');
  rmSync(join(it.worktree, 'missing'));
  for (const [name, content] of Object.entries({ twice: '1\n', old: 'old\n', edited: '1\n2\n3\n' }))
    it.write(name, content);
  it.restart();
  expect(await it.finish()).toEqual(['3 0 edited', '1 0 missing', '0 1 old', '2 0 twice']);
});

test("an agent's commit that is in pieces is dropped, and its earlier commit and its files stay", async () => {
  const it = await newTask();
  await it.develop();
  const first = it.commit('first', '1\n');
  it.commit('second', '2\n');
  damage('emptied', ...['HEAD', 'HEAD^{tree}', 'HEAD:second'].map(it.objectFile));
  it.restart();
  expect(await it.finish()).toEqual(['1 0 first', '1 0 second']);
  expect(it.git('rev-parse', 'HEAD^')).toBe(first);
});

test.each(Object.keys(DAMAGE))('a worktree whose git files and receipts are all %s loses nothing', async (how) => {
  const it = await newTask();
  await it.setUp('echo 1 >generated');
  await it.develop();
  it.write('committed', '1\n');
  const { head } = await it.commitWork();
  await checkOutForReview({ ...it.input, task: { ...it.task, head } });
  it.write('loose', '1\n');
  const filesIn = (folder) =>
    readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => statSync(path).isFile());
  const links = [it.worktree, reviewPath(it.id)].map((folder) => join(folder, '.git'));
  const [ref, blob] = [join(it.git_dir, 'refs/heads', it.branch), it.objectFile('HEAD:committed')];
  damage(how, ...links, ref, blob, ...[it.admin, `${it.admin}1`, taskFile(it.id)].flatMap(filesIn));
  it.restart();
  await it.prepare();
  await checkOutForReview({ ...it.input, task: { ...it.task, head } });
  expect(world.read(join(reviewPath(it.id), 'committed'))).toBe('1\n');
  expect(await it.finish()).toEqual(['1 0 committed', '1 0 loose']);
  expect(it.git('rev-parse', 'HEAD^')).toBe(head);
});

test('a worktree whose making was cut is made again', async () => {
  const it = await newTask();
  rmSync(taskFile(it.id), { recursive: true });
  const git = ['HEAD', 'commondir', 'gitdir', 'index'].map((name) => join(it.admin, name));
  damage(
    'emptied',
    ...git,
    join(it.git_dir, 'refs/heads', it.branch),
    ...['.git', 'old', '.env'].map((name) => join(it.worktree, name)),
  );
  it.restart();
  expect(await it.finish()).toEqual(['']);
  expect([it.read('old'), it.read('.env')]).toEqual(['old\n', 'SECRET=1\n']);
});

test('the output of a setup that was cut goes, and none of it is work', async () => {
  const it = await newTask();
  const dir = await it.setUp('mkdir deps made; touch deps/cut made/cut; echo 1 | tee deps/whole made/whole', false);
  rmSync(join(dir, 'exit'));
  it.restart();
  expect((await it.prepare()).worktreeGeneration).not.toBe(it.worktreeGeneration);
  expect(['deps', 'made/cut'].filter((name) => existsSync(join(it.worktree, name)))).toEqual([]);
  await it.setUp('true');
  expect(await it.finish()).toEqual(['']);
});

test('a restart alone sets nothing up again', async () => {
  const it = await newTask();
  await it.setUp('mkdir deps; touch deps/empty');
  await it.develop();
  it.restart();
  expect((await it.prepare()).worktreeGeneration).toBe(it.worktreeGeneration);
  expect(existsSync(join(it.worktree, 'deps/empty'))).toBe(true);
});

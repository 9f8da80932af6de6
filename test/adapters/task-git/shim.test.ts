import { exec as execCallback } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { withTaskGit } from '../../../src/adapters/task-git/shim';
import { withCliOnPath } from '../../../src/home/cli-on-path';
import { World } from '../../support/world';

const exec = promisify(execCallback);
let world: World;
let userStash: string;

beforeEach(() => {
  world = new World();
  process.env.LAYBY_HOME = world.home;
  world.write('user/.gitconfig', '[user]\nname = Test\nemail = test@example.invalid\n');
  world.write('repo/README.md', "the user's\n");
  world.git(world.repo, 'stash');
  userStash = stashOfUser();
});
afterEach(() => {
  delete process.env.LAYBY_HOME;
  rmSync(world.dir, { recursive: true, force: true });
});

const stashOfUser = () => world.git(world.repo, 'stash', 'list', '--format=%H %gs');

/** A task's worktree, and a function that runs shell text there and gives its output. */
async function task(id: string, { sandboxed = false, PATH = world.env.PATH } = {}) {
  const cwd = join(world.home, 'worktrees', id);
  world.git(world.repo, 'worktree', 'add', '-qb', `layby/${id}`, cwd);
  const base = withCliOnPath({ ...world.env, PATH, LAYBY_TASK: id });
  const env = await withTaskGit(base, { gitDir: join(world.repo, '.git'), cwd, sandboxed });
  return async (script: string) => (await exec(`set -e; ${script}`, { cwd, env })).stdout.trim();
}

test("no command takes, shows or drops the user's stash", async () => {
  const sh = await task('a');
  const commit = userStash.split(' ')[0];
  world.git(world.repo, 'config', 'alias.unstash', 'stash pop');
  world.git(world.repo, 'config', 'alias.wipe', '!git stash drop');
  const refused = [
    'stash pop',
    '-c a.b=c --no-pager stash apply stash@{0}',
    'stash drop 0',
    'stash branch taken',
    `stash apply ${commit}`,
    'unstash',
    'wipe',
    'checkout stash@{0} -- .',
    'restore --source=stash .',
    'reflog delete refs/stash@{0}',
    '-C "$WORLD/repo" stash pop',
    '-C "$WORLD/repo" stash clear',
  ];
  const tried = refused.map((command) => `git ${command} 2>/dev/null && echo '${command}' || true`);
  expect(await sh(`${tried.join('\n')}; git stash clear; git update-ref -d refs/stash; git stash list`)).toBe('');
  expect(await sh('git status --short --branch')).toBe('## layby/a');
  expect(stashOfUser()).toBe(userStash);
});

test('tasks that stash at the same time each get their own work back', async () => {
  const tasks = await Promise.all(['a', 'b', 'c'].map((id) => task(id)));
  await Promise.all(tasks.map((sh) => sh('touch "$LAYBY_TASK.txt"; git stash -u')));
  expect(stashOfUser()).toBe(userStash);
  await expect(tasks[0]('git -C ../b stash pop')).rejects.toThrow('only in its own worktree');
  const popped = await Promise.all(
    tasks.map((sh) => sh('git stash pop >/dev/null; git stash list; git status --short')),
  );
  expect(popped).toEqual(['?? a.txt', '?? b.txt', '?? c.txt']);
});

test('a task numbers its own entries, as git does', async () => {
  const sh = await task('a');
  await sh('for n in one two three; do echo $n >README.md; git stash push -qm $n -- README.md; done');
  expect(await sh('git stash drop -q 1; git stash list')).toBe(
    'stash@{0}: On layby/a: three\nstash@{1}: On layby/a: one',
  );
  expect(await sh('git show stash@{1}:README.md; git stash show --name-only')).toBe('one\nREADME.md');
  expect(await sh('git stash branch side stash@{1} >/dev/null; cat README.md; git stash list')).toBe(
    'one\nstash@{0}: On layby/a: three',
  );
  await expect(sh('git commit -qam One; git stash pop')).rejects.toMatchObject({
    stdout: expect.stringContaining('entry is kept'),
  });
  expect(await sh('git stash list --format=%gd; git stash clear; git stash list')).toBe('stash@{0}');
  expect(stashOfUser()).toBe(userStash);
});

test("a hook backs up and restores as lint-staged does, apart from the user's stash", async () => {
  const sh = await task('a');
  const hook = `git stash store --quiet --message backup "$(git stash create)"; git stash list >"$WORLD/listed"
git reset -q --hard; git stash apply --quiet --index 0; git stash drop --quiet 0`;
  world.write('repo/.git/hooks/pre-commit', `#!/bin/sh -e\n${hook}\n`, 0o755);
  expect(await sh('echo new >README.md; git add .; git commit -qm "A stash"; git show HEAD:README.md')).toBe('new');
  expect(world.lines('listed')).toEqual(['stash@{0}: backup']);
  expect(stashOfUser()).toBe(userStash);
});

test('another repository keeps its ordinary stash and settings, also behind a wrapper of git', async () => {
  world.write(
    'wrapper/git',
    `#!/bin/sh\nPATH=\${PATH#*wrapper:}$(echo ":$PATH" | sed 's/:[^:]*wrapper:.*//')\nexec git "$@"`,
    0o755,
  );
  const sh = await task('a', { sandboxed: true, PATH: `${world.dir}/wrapper:${world.env.PATH}` });
  const other = world.makeRepo('other');
  await sh('cd "$WORLD/other"; echo x >README.md; git stash; git config some.key value');
  expect(world.git(other, 'stash', 'list')).toMatch(/^stash@\{0\}: WIP on main/);
  expect(world.git(other, 'config', 'some.key')).toBe('value');
  expect(await sh('git --exec-path')).toBe(world.git(other, '--exec-path'));
});

test("a sandboxed task sets up hooks and submodules without changing the user's settings", async () => {
  world.git(world.repo, 'config', '--global', 'protocol.file.allow', 'always');
  world.git(world.repo, 'submodule', 'add', '-q', world.makeRepo('library'), 'lib');
  world.git(world.repo, 'commit', '-qm', 'Add a library');
  world.git(world.repo, 'config', '--remove-section', 'submodule.lib');
  const before = world.read('repo/.git/config');
  const sh = await task('a', { sandboxed: true });
  world.write('hooks/pre-commit', '#!/bin/sh\ntouch hooked', 0o755);
  await sh('git config core.hooksPath "$WORLD/hooks"; git submodule -q init; git submodule -q update');
  expect(await sh('git commit -q --allow-empty -m Hook; ls hooked lib/README.md')).toBe('hooked\nlib/README.md');
  expect(await sh('git config --local --get core.hooksPath')).toBe(join(world.dir, 'hooks'));
  expect(await sh('git -C lib config core.hooksPath || git submodule status')).toMatch(/^\w{40} lib/);
  expect(world.read('repo/.git/config')).toBe(before);
});

test("a sandboxed task changes none of the user's branches, pushes nothing and merges no pull request", async () => {
  const remote = join(world.dir, 'remote.git');
  world.git(world.dir, 'init', '-q', '--bare', remote);
  world.git(world.repo, 'remote', 'add', 'origin', remote);
  world.git(world.repo, 'branch', 'mine');
  world.git(world.repo, 'pack-refs', '--all');
  world.git(world.repo, 'config', 'alias.up', 'push');
  world.write('repo/.git/hooks/post-commit', '#!/bin/sh\necho ran >>"$WORLD/hook"', 0o755);
  world.script('gh', 'echo "$@" >>"$WORLD/gh"');
  const sh = await task('a', { sandboxed: true });
  await sh('git commit -q --allow-empty -m Work');
  const branches = () => world.git(world.repo, 'for-each-ref', 'refs/heads');
  const before = branches();

  const refused = [
    'git branch -D mine',
    'git -C "$WORLD/repo" branch -f mine layby/a',
    'git branch -M mine',
    'git update-ref refs/heads/main HEAD',
    'git fetch . +HEAD:mine',
    'git checkout -B mine',
    'git switch -c new',
    'git checkout -q mine && git commit --no-verify --allow-empty -m Astray',
    'git reset --hard layby/a',
    'git merge layby/a',
    'git push --no-verify origin HEAD:main',
    'git up origin HEAD',
    'gh pr merge 1',
  ];
  for (const command of refused) await expect(sh(command)).rejects.toThrow('error: A task ');
  await sh('git reset -q; git checkout -q layby/a');
  expect([branches(), world.git(remote, 'for-each-ref')]).toEqual([before, '']);

  await sh(
    'git branch layby/backup; git push -n origin HEAD; git checkout -q --detach; git commit --allow-empty -m More',
  );
  world.makeRepo('other');
  await sh('gh pr view 1; cd "$WORLD/other"; git checkout -qb any; git push -q "$WORLD/remote.git" any');
  expect([world.lines('hook'), world.lines('gh')]).toEqual([['ran', 'ran'], ['pr view 1']]);
});

// Repositories that need more than the machine's git: reftable, Git LFS and a real signer.
import { execFileSync } from 'node:child_process';
import which from 'which';
import { Workshop } from '../support/repositories';

const world = new Workshop();
afterAll(() => world.close());

test("with signing on, the developer's commits and layby's are signed before the review", async () => {
  const [repo, key] = [world.newRepo(), `${world.dir}/signing-key`];
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const signers = world.write('signers', `* ${world.read(`${key}.pub`)}`);
  const settings = { 'commit.gpgsign': 'true', 'gpg.format': 'ssh', 'user.signingKey': key };
  for (const setting of Object.entries({ ...settings, 'gpg.ssh.allowedSignersFile': signers }))
    world.git(repo, 'config', ...setting);
  const id = await world.work(repo, 'echo 1 >a; git add a; git commit -q --no-gpg-sign -m A; echo 1 >b');
  const { head, branch, reviews } = await world.settled(id);
  expect(world.git(repo, 'log', '--format=%G?', `main..${branch}`)).toBe('G\nG');
  expect(reviews).toMatchObject([{ head }]);
});

test('a large file in Git LFS is committed as a pointer', async () => {
  const repo = world.newRepo({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
  world.git(repo, 'lfs', 'install');
  const task = await world.settled(await world.work(repo, 'head -c 11000000 /dev/zero >model.bin'));
  expect(task).toMatchObject({ action: null, status: 'done' });
  expect(world.git(repo, 'show', `${task.branch}:model.bin`)).toContain('size 11000000');
  expect((await world.ok(['prune', task.id])).removed).toHaveLength(1);
});

test('a reftable repository takes a task to its end, and is pruned', async () => {
  const knowsReftable = (git) => Number(/ 2\.(\d+)/.exec(execFileSync(git, ['--version']).toString())?.[1]) >= 45;
  const git = which.sync('git', { all: true }).find(knowsReftable);
  if (!git) throw new Error('This test needs git 2.45 or later on the PATH.');
  world.script('git', `GIT_DEFAULT_REF_FORMAT=reftable exec "${git}" "$@"`);
  const repo = world.newRepo({ 'layby.yaml': { check: 'test -f b' } });
  expect(world.git(repo, 'rev-parse', '--show-ref-format')).toBe('reftable');
  const task = await world.settled(await world.work(repo, 'if [ $RUN = 1 ]; then echo 1 >a; else echo 1 >b; fi'));
  expect(task).toMatchObject({ action: null, status: 'done' });
  expect(world.touched(task)).toEqual(['a', 'b']);
  expect((await world.ok(['prune', task.id])).removed).toHaveLength(1);
});

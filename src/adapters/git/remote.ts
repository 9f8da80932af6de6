import type { Env } from '../../domain/process';
import { type Fault, RemoteFault, withoutCredentials } from '../../domain/remote/fault';
import { oneLine } from '../../domain/text';
import { inTurn } from '../../system/in-turn';
import type { ExecResult } from '../../system/processes/exec';
import { resolveCommit } from './checkout';
import { gitAnswer, gitSucceeds, tryGit } from './git';

const NO_ACCESS =
  /Permission denied|Permission to .* denied|Authentication failed|could not read (?:Username|Password)|Host key verification|Repository not found|returned error: 40[134]|does not appear to be a git repository|Authorization error|Git credentials for \S+ not found/i;
const DECLINED = /GH0\d\d|hook declined|declined due to|refusing to allow|shallow update not allowed/;
const LFS_REFUSED =
  /LFS budget|data quota|LFS is disabled|missing or corrupt|\(missing\)|Unable to find source|locked files/i;

/** Anything but a refusal is retried, including a push that lost a race with another. */
export function gitFault({ stderr }: Pick<ExecResult, 'stderr'>, what: string): Fault {
  const message = `${what} failed: ${oneLine(withoutCredentials(stderr), 600)}`;
  if (NO_ACCESS.test(stderr)) {
    const fix = 'Give git access to the repository, with `gh auth setup-git` or an SSH key.';
    return { kind: 'refused', cause: 'login', message, fix };
  }
  if (LFS_REFUSED.test(stderr)) {
    return { kind: 'refused', message, fix: "Put that right, so that `git lfs push` works for the task's branch." };
  }
  if (!DECLINED.test(stderr)) return { kind: 'outage', message };
  return {
    kind: 'refused',
    message,
    fix: "Change the repository's rules, or what the branch holds, to allow the push.",
  };
}

/** Fetches a remote's branch and returns its commit; undefined if the remote has no such branch. */
export function fetchBranch(
  gitDir: string,
  env: Env,
  remote: string,
  branch: string,
  from: string = remote,
): Promise<string | undefined> {
  const trackingRef = `refs/remotes/${remote}/${branch}`;
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  return inTurn(`${gitDir} ${trackingRef}`, async () => {
    const spec = `+refs/heads/${branch}:${trackingRef}`;
    const result = await tryGit(gitDir, { ...env, LC_ALL: 'C' }, 'fetch', ...flags, '--', from, spec);
    if (result.code === 0) return resolveCommit(gitDir, env, trackingRef);
    if (result.stderr.includes("couldn't find remote ref")) return undefined;
    throw new RemoteFault(gitFault(result, 'git fetch'));
  });
}

/** Does the job of Git LFS's pre-push hook. If LFS is not installed, no local file has become a pointer. */
async function pushLargeFiles(cwd: string, env: Env, remote: string, commit: string): Promise<void> {
  if (!(await gitSucceeds(cwd, env, 'grep', '-q', 'filter=lfs', commit, '--', ':(glob)**/.gitattributes'))) return;
  if (!(await gitSucceeds(cwd, env, 'lfs', 'version'))) return;
  const { code, stdout, stderr } = await tryGit(cwd, { ...env, LC_ALL: 'C' }, 'lfs', 'push', remote, commit);
  if (code !== 0) throw new RemoteFault(gitFault({ stderr: stdout + stderr }, 'git lfs push'));
}

/** `fetchBranch` from where pushes go, which `pushurl` can make another repository. */
export async function fetchPushedBranch(
  gitDir: string,
  env: Env,
  remote: string,
  branch: string,
): Promise<string | undefined> {
  const urls = await gitAnswer(gitDir, env, 'config', '--get-all', `remote.${remote}.pushurl`);
  return fetchBranch(gitDir, env, remote, branch, urls?.split('\n')[0]);
}

/** Pushes exactly `commit`, after the large files that it points to. It may replace only the commit `replacing`. */
export async function pushCommit(
  cwd: string,
  env: Env,
  remote: string,
  commit: string,
  branch: string,
  replacing?: string,
): Promise<void> {
  await pushLargeFiles(cwd, env, remote, commit);
  const lease = replacing ? [`--force-with-lease=refs/heads/${branch}:${replacing}`] : [];
  const args = [...lease, '--no-follow-tags', '--', remote, `${commit}:refs/heads/${branch}`];
  const result = await tryGit(cwd, { ...env, LC_ALL: 'C' }, 'push', ...args);
  if (result.code !== 0) throw new RemoteFault(gitFault(result, 'git push'));
}

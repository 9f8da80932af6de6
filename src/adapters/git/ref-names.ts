import type { Env } from '../../domain/process';
import { branchesClash } from '../../domain/task/branch-name';
import { resolveCommit } from './checkout';
import { git, gitAnswer } from './git';

/** The branch, remote branch or tag that stands in the way of a new branch, in words. */
export async function refInTheWay(gitDir: string, env: Env, branch: string): Promise<string | undefined> {
  const listed = await git(
    gitDir,
    env,
    'for-each-ref',
    '--format=%(refname)',
    'refs/heads',
    'refs/remotes',
    'refs/tags',
  );
  for (const [, kind, name = ''] of listed.matchAll(/^refs\/(\w+)\/(.+)$/gm)) {
    if (kind === 'heads' && branchesClash(name, branch)) return `the branch ${name}`;
    if (kind === 'tags' && name === branch) return `the tag ${name}`;
    if (kind === 'remotes' && [name, name.slice(name.indexOf('/') + 1)].includes(branch)) return `the branch ${name}`;
  }
  return undefined;
}

/** The short name of the branch or tag that `revision` means, or else its commit. Undefined if it means nothing. */
export async function stableName(cwd: string, env: Env, revision: string): Promise<string | undefined> {
  // A branch goes before a tag of the same name.
  if (await gitAnswer(cwd, env, 'show-ref', '--verify', `refs/heads/${revision}`)) return revision;
  const commit = await resolveCommit(cwd, env, revision);
  if (!commit) return undefined;
  const full = await gitAnswer(cwd, env, 'rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', revision);
  return /^refs\/(?:heads|remotes|tags)\/(.+)$/.exec(full ?? '')?.[1] ?? commit;
}

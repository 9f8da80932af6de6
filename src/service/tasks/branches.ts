// `--base` and `--branch`.
import { type Checkout, resolveCommit } from '../../adapters/git/checkout';
import { refInTheWay, stableName } from '../../adapters/git/ref-names';
import { fetchPushedBranch } from '../../adapters/git/remote';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { remoteOrError } from '../../domain/remote/fault';
import { branchesClash } from '../../domain/task/branch-name';
import { isFinished, type Task } from '../../domain/task/task';
import { oneLine, shellQuote } from '../../domain/text';
import type { Engine } from '../../engine/engine';

/** The base under a name that means the same tomorrow, which `HEAD~2` does not. A remote may have one that is not here. */
export async function chosenBase({ root }: Checkout, env: Env, given: string, mayBeRemote: boolean): Promise<string> {
  const name = await stableName(root, env, given);
  if (name || mayBeRemote) return name ?? given;
  const onOrigin = await resolveCommit(root, env, `refs/remotes/origin/${given}`);
  throw new LaybyError('invalid', `The base "${oneLine(given)}" is not a branch or commit of this repository.`, {
    recovery: onOrigin ? ['git', 'branch', given, `origin/${given}`].map(shellQuote).join(' ') : 'git branch --all',
  });
}

type Place = Pick<Task, 'git_dir' | 'branch'>;

/** The open task that has this branch, or will make it when it starts. */
const openTaskOnBranch = ({ view, host }: Engine, { git_dir, branch }: Place): Task | undefined =>
  view
    .list('task')
    .find(
      (task) =>
        task.host === host && task.git_dir === git_dir && !isFinished(task) && branchesClash(task.branch, branch),
    );

interface Wanted extends Place {
  base: string;
  /** Where a pull request's branch goes. */
  pushRemote?: string;
}

async function obstacleTo(wanted: Wanted, engine: Engine, env: Env): Promise<string | undefined> {
  const { git_dir, branch, base, pushRemote } = wanted;
  if (branch === base) return 'it is the base';
  const owner = openTaskOnBranch(engine, wanted);
  if (owner) return `the task ${owner.id} has the branch ${owner.branch}`;
  if (pushRemote) await remoteOrError(() => fetchPushedBranch(git_dir, env, pushRemote, branch));
  const ref = await refInTheWay(git_dir, env, branch);
  return ref && `${ref} exists`;
}

/** The branch that was asked for, or `otherwise` if that one is not free. A task never commits to another's branch. */
export async function chosenBranch(wanted: Wanted, engine: Engine, env: Env, otherwise?: string): Promise<string> {
  const obstacle = await obstacleTo(wanted, engine, env);
  if (!obstacle) return wanted.branch;
  if (otherwise) return chosenBranch({ ...wanted, branch: otherwise }, engine, env);
  throw new LaybyError('invalid', `The new branch cannot be called ${wanted.branch}: ${obstacle}.`, {
    code: 'BRANCH_TAKEN',
    recovery: 'choose another name; to start from an existing branch, give it as --base',
  });
}

/** A finished task's name is free again once its branch is deleted. */
export function requireBranchStillOwn({ view }: Engine, { id, git_dir, branch, created_at }: Task): void {
  const heir = view
    .list('task')
    .find((other) => other.git_dir === git_dir && other.branch === branch && other.created_at > created_at);
  if (!heir) return;
  throw new LaybyError('not_allowed', `The branch ${branch} of the task ${id} now belongs to the task ${heir.id}.`, {
    code: 'BRANCH_TAKEN',
    recovery: `layby task show ${heir.id}`,
  });
}

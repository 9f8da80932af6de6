// Works out the history that a task's branch should have, without writing a commit.

import type { TreeChange } from '../../../adapters/git/changes';
import { listChanges, objectOf, revertInTree, SUBMODULE_MODE } from '../../../adapters/git/changes';
import type { Commit } from '../../../adapters/git/commit';
import { writeCommit } from '../../../adapters/git/commit';
import { forbiddenInTree } from '../../../adapters/git/forbidden-files';
import { git } from '../../../adapters/git/git';
import { isSubmoduleCommitKept, listSubmodules } from '../../../adapters/git/submodules';
import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { commitMessage, isSave } from '../../../domain/task/commit-message';
import type { LeftOut } from '../../../domain/task/forbidden-files';
import { canBeCommitted } from '../../../domain/task/forbidden-files';
import { providedFiles } from './provided-files';
import type { FileStates } from './script-changes';

/** A commit to be. A parent is one of these, or a commit that stays as it is. */
export interface PlannedCommit {
  /** Absent for the work that is not committed yet. */
  original?: Commit;
  tree: string;
  parents: Parent[];
  message: string;
}

export type Parent = PlannedCommit | string;

export interface CommitPlan {
  /** Parents first. */
  commits: PlannedCommit[];
  tip: Parent;
  /** The index's tree, and what remains of it once all that may not be committed is taken out. */
  staged: string;
  tree: string;
  leftOut: LeftOut[];
}

export interface PlanRequest {
  input: StepInput;
  env: Env;
  base: string;
  /** HEAD, and the other side of a merge that is under way. */
  heads: string[];
  /** The task's commits that have not been through this before. */
  unexamined: Commit[];
  scriptChanges: FileStates;
  /** Whether commits that only saved work are folded into the next. */
  foldsSaves: boolean;
}

const treeOf = (parent: Parent): string => (typeof parent === 'string' ? parent : parent.tree);

/** What `tree` itself changes: in a merge, only what differs from every parent. */
async function ownChanges({ input, env }: PlanRequest, parents: Parent[], tree: string): Promise<TreeChange[]> {
  const [first = [], ...others] = await Promise.all(
    parents.map((parent) => listChanges(input.task.worktree, env, 'diff-tree', treeOf(parent), tree)),
  );
  const differing = others.map((changes) => new Set(changes.map(({ path }) => path)));
  return first.filter(({ path }) => differing.every((paths) => paths.has(path)));
}

/** A link to another repository's commit is worth nothing unless a clone can fetch that commit. */
async function brokenLinks({ input: { task }, env }: PlanRequest, changes: TreeChange[]): Promise<LeftOut[]> {
  const links = changes.filter(({ after }) => after.startsWith(SUBMODULE_MODE));
  const submodules = links.length > 0 ? await listSubmodules(task.worktree, env) : [];
  const broken: LeftOut[] = [];
  for (const { path, after } of links) {
    const submodule = submodules.find((each) => each.path === path);
    if (!submodule) broken.push({ path, why: 'repository' });
    else if (!(await isSubmoduleCommitKept(task.worktree, env, submodule, objectOf(after), [task.git_dir])))
      broken.push({ path, why: 'submodule' });
  }
  return broken;
}

export const isAllowed = ({ acceptedPaths }: StepInput, file: LeftOut): boolean =>
  canBeCommitted(file) && acceptedPaths.includes(file.path);

async function filterTree(
  request: PlanRequest,
  parents: Parent[],
  tree: string,
): Promise<{ tree: string; isEmpty: boolean; leftOut: LeftOut[] }> {
  const { input, env, base, scriptChanges } = request;
  const all = await ownChanges(request, parents, tree);
  const work = all.filter(({ path, after }) => scriptChanges.get(path) !== after);
  const forbidden = await forbiddenInTree(
    input.task.worktree,
    env,
    { base, tree, changes: work },
    providedFiles(input),
  );
  for (const link of await brokenLinks(request, work)) forbidden.set(link.path, link);
  for (const [path, file] of forbidden) if (isAllowed(input, file)) forbidden.delete(path);
  const kept = new Set(work.filter(({ path }) => !forbidden.has(path)));
  const reverted = all.filter((change) => !kept.has(change));
  return {
    tree: reverted.length > 0 ? await revertInTree(input.task.worktree, env, tree, reverted) : tree,
    isEmpty: kept.size === 0,
    leftOut: [...forbidden.values()],
  };
}

/** The task's new commits, and then the index, without what scripts changed and what may not be committed. */
export async function planCommits(request: PlanRequest): Promise<CommitPlan> {
  const { input, env, heads, unexamined, foldsSaves } = request;
  const replacements = new Map<string, Parent>();
  const replaced = (ids: string[]): Parent[] => ids.map((id) => replacements.get(id) ?? id);
  const sidesOfMerges = [heads, ...unexamined.map(({ parents }) => parents)].filter(({ length }) => length > 1).flat();
  const commits: PlannedCommit[] = [];

  for (const original of unexamined) {
    const parents = replaced(original.parents);
    const onlyParent = parents.length === 1 ? parents[0] : undefined;
    const folds = foldsSaves && isSave(original.message);
    // Folded into a merge, its work would be hidden there.
    if (folds && onlyParent && !sidesOfMerges.includes(original.id)) {
      replacements.set(original.id, onlyParent);
      continue;
    }
    const { tree, isEmpty } = await filterTree(request, parents, original.tree);
    if (isEmpty && onlyParent && tree !== original.tree) {
      replacements.set(original.id, onlyParent);
      continue;
    }
    const planned = {
      original,
      tree,
      parents,
      message: folds ? commitMessage(input.task, input.task.title, '') : original.message,
    };
    commits.push(planned);
    replacements.set(original.id, planned);
  }

  const parents = replaced(heads);
  const staged = await git(input.task.worktree, env, 'write-tree');
  const { tree, isEmpty, leftOut } = await filterTree(request, parents, staged);
  const uncommitted = isEmpty && parents.length === 1 ? [] : [{ tree, parents, message: '' }];
  return {
    commits: [...commits, ...uncommitted],
    tip: uncommitted[0] ?? (parents[0] as Parent),
    staged,
    tree,
    leftOut,
  };
}

/** Writes the commits that differ from their originals, and returns the tip. With `signingMs`, all are signed. */
export async function writeCommits(
  worktree: string,
  env: Env,
  { commits, tip }: CommitPlan,
  signingMs?: number,
): Promise<string> {
  const ids = new Map<Parent, string>();
  const idOf = (parent: Parent): string => ids.get(parent) ?? (parent as string);
  for (const planned of commits) {
    const { original, tree, message } = planned;
    const parents = planned.parents.map(idOf);
    const stays =
      original?.tree === tree &&
      original.message === message &&
      String(original.parents) === String(parents) &&
      (original.signed || !signingMs);
    ids.set(
      planned,
      stays
        ? original.id
        : await writeCommit(worktree, env, { tree, parents, message, author: original?.author }, signingMs),
    );
  }
  return idOf(tip);
}

// Turns what is in a task's worktree into history that its owner would sign.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { attachHead } from '../../../adapters/git/branch';
import { listChanges, revealHiddenEdits, stageChanges } from '../../../adapters/git/changes';
import { resolveCommit } from '../../../adapters/git/checkout';
import { listCommits } from '../../../adapters/git/commit';
import { restoreCopies } from '../../../adapters/git/copy';
import { forbiddenInWorktree } from '../../../adapters/git/forbidden-files';
import { git, gitAnswer, isConfigOn, tryGit, withIdentity } from '../../../adapters/git/git';
import { findCommitHooks } from '../../../adapters/git/hooks';
import {
  filesWithConflictMarkers,
  isAncestor,
  isRebasing,
  mergeHeads,
  mergeSubject,
} from '../../../adapters/git/merge';
import { showChangedPaths } from '../../../adapters/git/sparse';
import { removeStaleLocks } from '../../../adapters/git/stale-locks';
import { readStatus } from '../../../adapters/git/status';
import { submoduleFingerprint, updateSubmodules } from '../../../adapters/git/submodules';
import { hasWorktree } from '../../../adapters/git/worktree';
import { lastValidConfig } from '../../../config/home-config';
import type { Env } from '../../../domain/process';
import { conflictMessage, EARLIER_WORK } from '../../../domain/remote/delivery';
import type { CommitResult, StepInput } from '../../../domain/task/activity-inputs';
import { commitMessage, isSave, messagesFor, saveMessage } from '../../../domain/task/commit-message';
import type { LeftOut } from '../../../domain/task/forbidden-files';
import { canBeCommitted } from '../../../domain/task/forbidden-files';
import { plain } from '../../../domain/text';
import { copiesFile, taskFile } from '../../../home/task-files';
import { writeAtomic } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { taskEnv } from '../environment';
import { diffBaseOf, othersWork } from './base';
import { checkBranch, cutFromHistory, isFromOlderBackup, requireRepository, withHeadAt } from './branch-checks';
import type { HookRefusal } from './commit-hooks';
import { HookRunner, signOff } from './commit-hooks';
import type { CommitPlan, PlanRequest } from './commit-plan';
import { isAllowed, planCommits, writeCommits } from './commit-plan';
import { mergeEarlierWork } from './earlier-work';
import { dropChangedLeftovers, ignoreNewFiles, untrackedFiles } from './leftovers';
import { finishWriting, repairWorkspace } from './repair';
import { forgetPowerCut, lastRunLostWrites } from './repair-files';
import type { FileStates } from './script-changes';
import { scriptChanges } from './script-changes';
import { readWorkspaceFile, updateWorkspaceFile } from './workspace-file';

export interface CommitRequest {
  /** It only keeps work from being lost, so it runs no hook and no signer. */
  unfinished: boolean;
  /** The developer's explanation. Absent when no developer has run since the last commit. */
  summary?: string;
  signal?: AbortSignal;
}

const RUN_LOST_WRITES = 'The machine went down before the last run had reached the disk.';
const OLDER_THAN_BRANCH = 'The worktree comes from a backup that is older than its branch.';
const COMMITS_LOST = "The repository no longer has the task's commits, so the work has to be done again.";
const MAX_LEFT_OUT = 50;
const BY_HAND = 'These changes were made in the worktree between two runs.';

/** Why the developer has to tidy up before anything can be committed, if it has to. */
async function findObstacle(
  { worktree, branch }: StepInput['task'],
  env: Env,
  isCheckedOut: boolean,
): Promise<string | undefined> {
  if (isRebasing(worktree)) return 'A rebase is half done. Finish it or abort it.';
  if (!isCheckedOut) {
    if (!(await isAncestor(worktree, env, `refs/heads/${branch}`, 'HEAD')))
      return `Another branch or commit is checked out. Bring the work back to ${branch} and leave that checked out.`;
    await git(worktree, env, 'update-ref', `refs/heads/${branch}`, 'HEAD');
    await attachHead(worktree, env, branch);
  }
  const marked = await filesWithConflictMarkers(worktree, env);
  return marked.length > 0 ? `These files still have conflict markers: ${marked.join(', ')}` : undefined;
}

/** A rebase or a merge leaves a submodule where it was, and staging that would undo what the base did to it. */
async function updateStaleSubmodules({ task }: StepInput, env: Env, moved: string[]): Promise<void> {
  for (const path of moved) {
    const before = await gitAnswer(task.worktree, env, 'rev-parse', `${task.head ?? task.base_commit}:${path}`);
    if (before === (await resolveCommit(join(task.worktree, path), env, 'HEAD')))
      await updateSubmodules(task.worktree, env, [task.git_dir], [path]);
  }
}

/** Stages the work. Returns what had to be left where it is, and what only looks like work. */
async function stageWork({
  input,
  env,
  base,
  scriptChanges,
}: PlanRequest): Promise<{ leftOut: LeftOut[]; unconverted: string[] }> {
  const { id, worktree, git_dir } = input.task;
  await revealHiddenEdits(worktree, env);
  const { untracked, unconverted, dirtySubmodules, movedSubmodules, emptySubmodules } = await readStatus(worktree, env);
  await updateStaleSubmodules(input, env, movedSubmodules);
  // A rebase may have brought a new one.
  if (emptySubmodules.length > 0) await updateSubmodules(worktree, env, [git_dir], emptySubmodules);
  const leftOut = (await forbiddenInWorktree(worktree, env, base, untracked)).filter((file) => !isAllowed(input, file));
  await stageChanges(worktree, env, '--all', [...leftOut.map(({ path }) => path), ...unconverted]);
  const accepted = readWorkspaceFile(id)?.unstaged?.filter((path) => input.acceptedPaths.includes(path)) ?? [];
  // The person may have removed it meanwhile.
  for (const path of accepted) await tryGit(worktree, env, '--literal-pathspecs', 'add', '--force', '--', path);
  for (const path of dirtySubmodules) {
    if (scriptChanges.get(`${path}/`) !== (await submoduleFingerprint(join(worktree, path), env)))
      leftOut.push({ path, why: 'submodule' });
  }
  return { leftOut, unconverted };
}

/** Shows `pre-commit` all that is new as staged, and takes in what it changes. */
async function runPreCommit(
  request: PlanRequest,
  first: CommitPlan,
  hooks: HookRunner,
  unconverted: string[],
): Promise<{ plan: CommitPlan; refusal?: HookRefusal }> {
  const { input, env, base, unexamined } = request;
  const { id, worktree } = input.task;
  for (let [plan, isRetry] = [first, false]; ; isRetry = true) {
    const { tree, staged } = plan;
    if (tree !== staged) await git(worktree, env, 'reset', '-q', tree, '--', '.');
    const run = (): Promise<HookRefusal | undefined> => hooks.preCommit();
    const existing = await untrackedFiles(id);
    // The developer's own commits may have skipped it.
    const refusal = await (unexamined.length > 0 ? withHeadAt(input.task, env, base, run) : run());
    // Such as a linter's cache. What a refusal leaves may be the very thing that the developer has to add.
    if (!refusal) await ignoreNewFiles(id, existing);
    await stageChanges(worktree, env, '--update', unconverted);
    plan = await planCommits(request);
    // Some formatters fail whenever they have changed a file.
    if (!refusal || isRetry || plan.tree === tree) return { plan, refusal };
  }
}

/** Gives each planned commit a message that the hooks take. */
async function chooseMessages(
  { input, env, base, heads }: PlanRequest,
  plan: CommitPlan,
  summary: string,
  hooks: HookRunner,
): Promise<HookRefusal | undefined> {
  const { task } = input;
  for (const planned of plan.commits) {
    let messages = [planned.message];
    if (!planned.original) {
      messages =
        heads.length > 1
          ? [commitMessage(task, mergeSubject(task.worktree), summary)]
          : messagesFor(task, summary, planned.parents[0] === base);
      if (await isConfigOn(task.worktree, env, 'format.signOff'))
        messages = await Promise.all(messages.map((message) => signOff(task.worktree, env, message)));
    }
    const outcome = await hooks.acceptMessage(messages, !planned.original);
    if (typeof outcome !== 'string') return outcome;
    planned.message = outcome;
  }
  return undefined;
}

/** Leaves the refused work uncommitted, where the developer can commit it as the hook wants. */
async function reportRefusal(
  { input: { task }, env, unexamined }: PlanRequest,
  { hook, output }: HookRefusal,
): Promise<CommitResult['refusal']> {
  const saves = unexamined.slice(
    unexamined.findLastIndex(({ message, parents }) => !isSave(message) || parents.length !== 1) + 1,
  );
  const [before] = saves[0]?.parents ?? [];
  if (before) await tryGit(task.worktree, env, 'reset', '-q', '--soft', before);
  const log = taskFile(task.id, 'feedback', 'hook.txt');
  writeAtomic(log, plain(output));
  return { hook, log };
}

/** A script's change to a file that the developer has changed is part of that work, as a formatter's is. */
async function changesToLeaveOut({ task }: StepInput, env: Env, afterRun: boolean): Promise<FileStates> {
  const changes = scriptChanges(task.id);
  if (!afterRun || !task.head || changes.size === 0) return changes;
  for (const { path } of await listChanges(task.worktree, env, 'diff-tree', task.base_commit, task.head))
    changes.delete(path);
  return changes;
}

async function commitWorktree(input: StepInput, { unfinished, summary, signal }: CommitRequest): Promise<CommitResult> {
  const { task, remote, skipsHooks } = input;
  const { id, worktree, branch } = task;
  removeStaleLocks(worktree, branch);
  const env = await withIdentity(worktree, taskEnv(id));
  const { tip, isCheckedOut } = await checkBranch(task, env);
  const problem = await findObstacle(task, env, isCheckedOut);
  if (problem) return { head: tip, changed: true, problem };
  const others = await othersWork(input, env);
  const base = await diffBaseOf(input, env, others);
  if (!base) return { head: tip, changed: true, problem: `${cutFromHistory(task)}.` };

  const heads = [isCheckedOut ? tip : await git(worktree, env, 'rev-parse', 'HEAD'), ...mergeHeads(worktree)];
  const examined = [base, ...others.tips, ...others.after, remote?.pushed, readWorkspaceFile(id)?.examined].flatMap(
    (each) => each ?? [],
  );
  const unexamined = await listCommits(worktree, env, heads, examined);
  const scriptChanges = await changesToLeaveOut(input, env, summary !== undefined);
  const request: PlanRequest = { input, env, base, heads, unexamined, scriptChanges, foldsSaves: !unfinished };
  const { leftOut: notStaged, unconverted } = await stageWork(request);
  let plan = await planCommits(request);
  // A person may have accepted going on without what cannot be committed.
  const found = new Map([...notStaged, ...plan.leftOut].map((file) => [file.path, file]));
  const leftOut = [...found.values()].filter(({ path }) => !input.acceptedPaths.includes(path)).slice(0, MAX_LEFT_OUT);

  let signingMs: number | undefined;
  if (unfinished) for (const planned of plan.commits) planned.message = planned.original?.message ?? saveMessage(task);
  else if (plan.commits.length > 0) {
    const [found, signs] = await Promise.all([
      findCommitHooks(worktree, env, task.repo, task.git_dir),
      isConfigOn(worktree, env, 'commit.gpgsign'),
    ]);
    const hooks = new HookRunner(input, skipsHooks ? {} : found, env, signal);
    let refusal: HookRefusal | undefined;
    if (hooks.hasPreCommit) ({ plan, refusal } = await runPreCommit(request, plan, hooks, unconverted));
    refusal ??= await chooseMessages(request, plan, summary ?? BY_HAND, hooks);
    if (refusal) return { head: tip, changed: true, refusal: await reportRefusal(request, refusal) };
    if (signs) signingMs = lastValidConfig().limits.signing;
  }

  const head = await writeCommits(worktree, env, plan, signingMs);
  // This also ends a merge or a cherry-pick, and leaves what was taken out as it is in the worktree.
  if (head !== heads[0] || plan.tree !== plan.staged) await git(worktree, env, 'reset', '-q', head, '--');
  const unstaged = [...new Set(plan.leftOut.filter(canBeCommitted).map(({ path }) => path))];
  if (!unfinished) updateWorkspaceFile(id, { examined: head, unstaged });
  await showChangedPaths(worktree, env, base);
  const changed = plan.tree !== (await git(worktree, env, 'rev-parse', `${base}^{tree}`));
  return { head, base, tree: plan.tree, changed, leftOut };
}

/** Call inside `inTurn(worktree)`. The commit is flushed to disk before this returns. */
export async function commitInTurn(input: StepInput, request: CommitRequest): Promise<CommitResult | undefined> {
  const { task, frozen } = input;
  const { id, worktree } = task;
  requireRepository(task);
  await repairWorkspace(task, frozen.copy);
  if (!hasWorktree(worktree) || !readWorkspaceFile(id)?.complete) {
    const isLost = !request.unfinished && task.head && !(await resolveCommit(task.git_dir, taskEnv(id), task.head));
    return isLost ? { head: task.base_commit, changed: true, problem: COMMITS_LOST } : undefined;
  }
  const lost =
    (isFromOlderBackup(task) && OLDER_THAN_BRANCH) || (!request.unfinished && lastRunLostWrites(id) && RUN_LOST_WRITES);
  if (lost) return { head: task.head ?? task.base_commit, changed: true, problem: lost };
  await dropChangedLeftovers(id);
  if (!request.unfinished && frozen.copy.length > 0 && existsSync(task.repo))
    await restoreCopies(task.repo, taskEnv(id), frozen.copy, worktree, copiesFile(id));
  let result = await commitWorktree(input, request);
  if (!request.unfinished && result.base && readWorkspaceFile(id)?.unmerged?.length) {
    const conflicts = await mergeEarlierWork(input);
    const problem = conflictMessage(EARLIER_WORK, conflicts).text;
    result = conflicts.length > 0 ? { ...result, problem } : await commitWorktree(input, request);
  }
  if (!request.unfinished) forgetPowerCut(id);
  await finishWriting(id);
  return result;
}

export const commitWork = (input: StepInput, request: CommitRequest): Promise<CommitResult | undefined> =>
  inTurn(input.task.worktree, () => commitInTurn(input, request));

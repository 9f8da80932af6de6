import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import type { StepInput } from '../../domain/task-inputs';
import { oneLine } from '../../domain/text';
import { SECOND } from '../../domain/time';
import { log } from '../../engine/log';
import { type Env, envToCleanUp, loadEnv, removeEnv } from '../../home/environments';
import { unlessMissing, writeWhole } from '../../home/files';
import { commitOf } from '../git/checkout';
import { copyUntracked } from '../git/copy';
import { ENSURE_IDENTITY, gitScript } from '../git/git';
import { mendLinks, strikeOffIfDamaged } from '../git/mend-links';
import { type Snapshot, snapshot } from '../git/snapshot';
import { addWorktree, hasWorktree, pinCheckout, removeCheckout } from '../git/worktree';
import { inTurn } from '../in-turn';
import { sweep } from '../process/sweep';
import { profilesFile } from './frozen-profiles';
import { forgetLeftovers, reviseLeftovers } from './leftovers';
import { finishWriting, mendWorkspace } from './mend';
import { forgetCut, lastRunWasCut } from './mend-files';
import { copiesFile, envName, reviewPath, taskEnv, taskFile } from './places';
import { readReceipt, type Workspace, writeReceipt } from './receipt';
import { stoppable } from './stoppable';
import { vouchedFor } from './unflushed';

const RUN_WAS_CUT = 'The machine went down before the last run had reached the disk.';

// An operator is waiting for either. Work that is not committed in time stays in the worktree.
const [SAVING_MS, REMOVING_MS] = [5 * SECOND, 2 * SECOND];

const MERGE = `git rev-parse -q --verify MERGE_HEAD >/dev/null && { echo 'a merge is under way there' >&2; exit 1; }
${ENSURE_IDENTITY}
for commit; do git merge -q --no-edit "$commit" >&2 || { git merge --abort; exit 1; }; done; git rev-parse HEAD`;

/** Merges the work that the task comes after, and gives the commit to start from. */
async function mergeEarlierWork(
  { id, worktree, branch, after }: StepInput['task'],
  env: Env,
  commits: string[],
): Promise<string> {
  const { code, stdout, stderr } = await gitScript(worktree, env, MERGE, ...commits);
  if (code === 0) return stdout.trim();
  writeWhole(taskFile(id, 'unmerged'), '');
  const message = `The work of ${after.join(' and ')} does not merge into ${branch} (${oneLine(stderr, 300)}). Merge and commit it in ${worktree}, then resume.`;
  throw new LaybyError('not_allowed', message);
}

/** A folder that is no longer a worktree may still hold work. */
function setAside({ id, worktree }: StepInput['task']): void {
  if (!unlessMissing(() => readdirSync(worktree))?.length) return;
  const aside = `${worktree}.orphaned-${Date.now()}`;
  unlessMissing(() => renameSync(worktree, aside));
  log(`the worktree of ${id} was no longer one; its files are in ${aside}`);
}

function makeWorkspace({ task, frozen, startFrom = [] }: StepInput): Promise<Workspace> {
  const { id, worktree, branch } = task;
  return inTurn(worktree, async () => {
    await mendWorkspace(task, frozen.copy);
    const earlier = readReceipt(id);
    if (earlier?.complete && hasWorktree(worktree)) return { making: earlier.making, base: earlier.base };
    const env = loadEnv(envName(id));
    if (earlier?.complete) setAside(task);
    // Until it is complete no agent has seen it, so the next attempt may start over.
    if (earlier) writeReceipt(id, { ...earlier, complete: false });
    forgetLeftovers(id);
    // The branch too may be gone, once it was merged.
    const start = (task.head && (await commitOf(task.git_dir, env, task.head))) ?? task.base_commit;
    const beingMerged = !earlier && existsSync(taskFile(id, 'unmerged')) && hasWorktree(worktree);
    if (!beingMerged) await addWorktree(task.git_dir, env, worktree, start, branch);
    const base =
      earlier?.base ?? (startFrom.length > 0 ? await mergeEarlierWork(task, env, startFrom) : task.base_commit);
    if (frozen.copy.length > 0) await copyUntracked(task.repo, env, frozen.copy, worktree, copiesFile(id));
    const workspace = { making: randomUUID(), base };
    await finishWriting(id);
    writeReceipt(id, { ...workspace, complete: true });
    return workspace;
  });
}

/** Makes the task's worktree and branch, unless they are there. A deleted worktree is made again from the branch. */
export const prepareWorkspace = (input: StepInput): Promise<Workspace> =>
  stoppable(input.task.id, () => makeWorkspace(input));

/** Call in the worktree's turn. The commit is on the disk before anyone hears of it. */
async function commitAll({ task, frozen }: StepInput, unfinished: boolean): Promise<Snapshot | undefined> {
  const { id, worktree, branch, base_commit, title, round } = task;
  const subject = `${unfinished ? 'Unfinished: ' : ''}${oneLine(title, 100)}`;
  const message = `${subject}\n\nRound ${round} of the layby task ${id}.`;
  const signingMs = unfinished ? undefined : lastValidConfig().limits.signing;
  await mendWorkspace(task, frozen.copy);
  if (!hasWorktree(worktree) || !readReceipt(id)?.complete) return undefined;
  if (!unfinished && lastRunWasCut(id)) return { head: task.head ?? base_commit, changed: true, problem: RUN_WAS_CUT };
  await reviseLeftovers(id);
  const work = await snapshot(worktree, taskEnv(id), branch, base_commit, { message, signingMs });
  if (!unfinished) forgetCut(id);
  await finishWriting(id);
  return work;
}

/** Commits what the developer left uncommitted. Gives nothing if there is no whole worktree. */
export function commitWork(input: StepInput, unfinished: boolean): Promise<Snapshot | undefined> {
  const { id, worktree } = input.task;
  return stoppable(id, () => inTurn(worktree, () => commitAll(input, unfinished)), unfinished ? SAVING_MS : undefined);
}

/** Makes the reviewer's checkout a clean copy of the task's commit. */
export async function pinForReview(input: StepInput): Promise<void> {
  const { id, git_dir, worktree, head, base_commit } = input.task;
  // A commit that was damaged is made again from its files. The task then sees that its branch has moved.
  const lost = head && !(await commitOf(git_dir, taskEnv(id), head));
  const again = lost ? await inTurn(worktree, () => commitAll(input, false)) : undefined;
  await pinCheckout(git_dir, taskEnv(id), reviewPath(id), again?.head ?? head ?? base_commit);
}

export async function branchHead({ task, frozen }: StepInput): Promise<string | undefined> {
  await inTurn(task.worktree, () => mendWorkspace(task, frozen.copy));
  return commitOf(task.git_dir, taskEnv(task.id), `refs/heads/${task.branch}`);
}

async function removeReview({ id, git_dir, worktree, branch }: StepInput['task']): Promise<void> {
  const env = envToCleanUp(envName(id));
  mendLinks(git_dir, worktree, branch);
  await inTurn(git_dir, async () => strikeOffIfDamaged(git_dir, reviewPath(id)));
  await removeCheckout(git_dir, env, reviewPath(id));
}

/** Removes all of a finished task but its worktree, its branch and its logs. */
export async function clearAway({ task }: StepInput): Promise<void> {
  const { id } = task;
  vouchedFor.delete(id);
  await sweep(envName(id));
  const removing = removeReview(task).catch((error) => log(`could not remove ${reviewPath(id)}`, error));
  removeEnv(envName(id));
  rmSync(profilesFile(id), { recursive: true, force: true });
  await Promise.race([removing, sleep(REMOVING_MS, undefined, { ref: false })]);
}

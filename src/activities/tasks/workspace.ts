import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import type { StepInput } from '../../domain/task-inputs';
import { oneLine } from '../../domain/text';
import { SECOND } from '../../domain/time';
import { log } from '../../engine/log';
import { type Env, loadEnv, removeEnv } from '../../home/environments';
import { readJson, unlessMissing, writeJson, writeWhole } from '../../home/files';
import { commitOf } from '../git/checkout';
import { copyUntracked } from '../git/copy';
import { ENSURE_IDENTITY, gitScript } from '../git/git';
import { type Snapshot, snapshot } from '../git/snapshot';
import { addWorktree, hasWorktree, pinCheckout, removeCheckout } from '../git/worktree';
import { inTurn } from '../in-turn';
import { sweep } from '../process/sweep';
import { profilesFile } from './frozen-profiles';
import { forgetLeftovers, reviseLeftovers } from './leftovers';
import { copiesFile, envName, reviewPath, taskEnv, taskFile } from './places';
import { stoppable } from './stoppable';

// An operator is waiting for either. Work that is not committed in time stays in the worktree.
const [SAVING_MS, REMOVING_MS] = [5 * SECOND, 2 * SECOND];

export interface Workspace {
  /** Differs each time that the worktree is made, so that `setup` runs once for each. */
  making: string;
  base: string;
}

const MERGE = `git rev-parse -q --verify MERGE_HEAD >/dev/null && { echo 'a merge is under way there' >&2; exit 1; }
${ENSURE_IDENTITY}
for commit; do git merge -q --no-edit "$commit" >&2 || { git merge --abort; exit 1; }; done; git rev-parse HEAD`;

type Receipt = Workspace & { complete: boolean };
const receiptFile = (id: string): string => taskFile(id, 'workspace.json');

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
    const earlier = readJson<Receipt>(receiptFile(id));
    if (earlier?.complete && hasWorktree(worktree)) return { making: earlier.making, base: earlier.base };
    const env = loadEnv(envName(id));
    if (earlier?.complete) setAside(task);
    // Until it is complete no agent has seen it, so the next attempt may start over.
    if (earlier) writeJson(receiptFile(id), { ...earlier, complete: false });
    forgetLeftovers(id);
    // The branch too may be gone, once it was merged.
    const start = (task.head && (await commitOf(task.git_dir, env, task.head))) ?? task.base_commit;
    const beingMerged = !earlier && existsSync(taskFile(id, 'unmerged')) && hasWorktree(worktree);
    if (!beingMerged) await addWorktree(task.git_dir, env, worktree, start, branch);
    const base =
      earlier?.base ?? (startFrom.length > 0 ? await mergeEarlierWork(task, env, startFrom) : task.base_commit);
    if (frozen.copy.length > 0) await copyUntracked(task.repo, env, frozen.copy, worktree, copiesFile(id));
    const workspace = { making: randomUUID(), base };
    writeJson(receiptFile(id), { ...workspace, complete: true });
    return workspace;
  });
}

/** Makes the task's worktree and branch, unless they are there. A deleted worktree is made again from the branch. */
export const prepareWorkspace = (input: StepInput): Promise<Workspace> =>
  stoppable(input.task.id, () => makeWorkspace(input));

/** Commits what the developer left uncommitted. Gives nothing if there is no whole worktree. */
export function commitWork({ task }: StepInput, unfinished: boolean): Promise<Snapshot | undefined> {
  const { id, worktree, branch, base_commit, title, round } = task;
  const subject = `${unfinished ? 'Unfinished: ' : ''}${oneLine(title, 100)}`;
  const message = `${subject}\n\nRound ${round} of the layby task ${id}.`;
  const signingMs = unfinished ? undefined : lastValidConfig().limits.signing;
  async function commitAll(): Promise<Snapshot | undefined> {
    if (!hasWorktree(worktree) || !readJson<Receipt>(receiptFile(id))?.complete) return undefined;
    await reviseLeftovers(id);
    return snapshot(worktree, taskEnv(id), branch, base_commit, { message, signingMs });
  }
  return stoppable(id, () => inTurn(worktree, commitAll), unfinished ? SAVING_MS : undefined);
}

/** Makes the reviewer's checkout a clean copy of `head`. */
export const pinForReview = ({ id, git_dir }: StepInput['task'], head: string): Promise<void> =>
  pinCheckout(git_dir, taskEnv(id), reviewPath(id), head);

export const branchHead = ({ task }: StepInput): Promise<string | undefined> =>
  commitOf(task.git_dir, taskEnv(task.id), `refs/heads/${task.branch}`);

/** Removes all of a finished task but its worktree, its branch and its logs. */
export async function clearAway({ task: { id, git_dir } }: StepInput): Promise<void> {
  await sweep(envName(id));
  const removing = (async () => removeCheckout(git_dir, taskEnv(id), reviewPath(id)))().catch((error) =>
    log(`could not remove ${reviewPath(id)}`, error),
  );
  removeEnv(envName(id));
  rmSync(profilesFile(id), { force: true });
  await Promise.race([removing, sleep(REMOVING_MS, undefined, { ref: false })]);
}

// Puts a batch of tasks' work on top of their base, as commits that are on no branch yet.

import { existsSync } from 'node:fs';
import { listChanges } from '../../adapters/git/changes';
import { resolveCommit } from '../../adapters/git/checkout';
import { type Commit, listCommits, type NewCommit, writeCommit } from '../../adapters/git/commit';
import { findBranchUse } from '../../adapters/git/fast-forward';
import { isConfigOn, withIdentity } from '../../adapters/git/git';
import { isAncestor } from '../../adapters/git/merge';
import { mergeWork, treeOf } from '../../adapters/git/merge-tree';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import type { Combination } from '../../domain/landing/advance';
import type { Entry, LinePlace } from '../../domain/landing/line';
import { mergeMessage, squashMessage } from '../../domain/landing/messages';
import type { Env } from '../../domain/process';
import type { Task } from '../../domain/task/task';
import { iso } from '../../domain/time';
import { loadEnv, renewSshAgent } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';
import type { Engine } from '../engine';
import { requireRepository } from '../tasks/workspace/branch-checks';
import { obstaclesIn } from './obstacles';

export type Candidate = Pick<Entry, 'task' | 'head' | 'base_commit' | 'squash' | 'needs'>;

const LISTED_CONFLICTS = 50;

export async function requireTip({ git_dir, base }: Pick<Task, 'git_dir' | 'base'>, env: Env): Promise<string> {
  const tip = await resolveCommit(git_dir, env, `refs/heads/${base}`);
  if (tip) return tip;
  throw new LaybyError('not_allowed', `The repository has no branch ${base} to land on. Make it again, then resume.`);
}

/** A checkout, for the merge rules in its `.gitattributes`. */
export const mergeFolderOf = ({ repo, git_dir }: Task): string => (existsSync(repo) ? repo : git_dir);

/** The commit that puts the work on `onto`, and has the files `tree`. */
async function commitOn(task: Task, env: Env, onto: string, work: Candidate, tree: string): Promise<string> {
  const { git_dir } = task;
  if (!work.squash && (await isAncestor(git_dir, env, onto, work.head))) return work.head;
  let commit: NewCommit = { tree, parents: [onto, work.head], message: mergeMessage(task) };
  if (work.squash) {
    const all = await listCommits(git_dir, env, [work.head], [work.base_commit, onto]);
    const own: Commit[] = all.filter(({ parents }) => parents.length === 1);
    const messages = own.map(({ message }) => message);
    commit = { tree, parents: [onto], message: squashMessage(task, messages), author: own[0]?.author };
  }
  const signs = await isConfigOn(mergeFolderOf(task), env, 'commit.gpgsign');
  if (signs) await renewSshAgent(taskEnvName(task.id));
  const signer = await withIdentity(git_dir, loadEnv(taskEnvName(task.id)));
  return writeCommit(git_dir, signer, commit, signs ? lastValidConfig().limits.signing : undefined);
}

export async function combine({ view }: Engine, line: LinePlace, batch: Candidate[]): Promise<Combination> {
  const isGone = ({ task }: Candidate): boolean => !view.entry('task', task)?.open;
  const gone = batch.filter(isGone).map(({ task }) => task);
  const first = view.get('task', batch.find((candidate) => !isGone(candidate))?.task ?? '');
  if (!first) return { tip: '', members: [], settled: {}, gone };
  requireRepository(first);
  const env = loadEnv(taskEnvName(first.id));
  const combination: Combination = { tip: await requireTip(line, env), members: [], settled: {}, gone };
  const { tip, members, settled } = combination;
  // Found now, an obstacle costs no check.
  const obstacleTo = await obstaclesIn(line, env, await findBranchUse(line.git_dir, env, line.base));
  const isIn = (id: string): boolean => members.some(({ task }) => task === id) || settled[id]?.state === 'landed';

  for (const work of batch) {
    const task = view.get('task', work.task);
    if (!task || isGone(work) || work.needs.some((id) => !isIn(id) && batch.some((other) => other.task === id)))
      continue;
    const onto = members.at(-1)?.commit ?? tip;
    const { tree, conflicts, fitsHistory } = await mergeWork(mergeFolderOf(task), env, onto, work);
    const addsNothing = !conflicts && tree === (await treeOf(line.git_dir, env, onto));
    if (conflicts || addsNothing) {
      // That may be due to work ahead of it, which may yet fail.
      if (members.length > 0) continue;
      settled[task.id] = conflicts
        ? { state: 'conflict', files: conflicts.slice(0, LISTED_CONFLICTS) }
        : { state: 'landed', commit: tip, at: iso() };
      continue;
    }
    const reason = await obstacleTo(await listChanges(line.git_dir, env, 'diff-tree', onto, tree));
    if (reason) settled[task.id] = { state: 'blocked', reason };
    else {
      // A merge would bring back commits that the base has squashed or dropped.
      const squash = work.squash || !fitsHistory;
      members.push({ task: task.id, commit: await commitOn(task, env, onto, { ...work, squash }, tree) });
    }
  }
  return combination;
}

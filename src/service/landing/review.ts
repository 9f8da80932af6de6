import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { gitDirOf } from '../../adapters/git/checkout';
import { readDiffstat } from '../../adapters/git/diffstat';
import { type MergedTree, mergeTrees, mergeWork } from '../../adapters/git/merge-tree';
import { changedFiles } from '../../adapters/git/merged';
import { awaitsLanding } from '../../domain/landing/landing';
import { checkOutcomeOf, type ReviewItem } from '../../domain/landing/review';
import type { Env } from '../../domain/process';
import { taskRow } from '../../domain/task/task';
import { SECOND } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { mergeFolderOf } from '../../engine/landing/combine';
import { type FinishedWork, missingWork, unlandedWork } from '../../engine/landing/finished-work';
import { inheritable } from '../../home/environments';
import type { Output } from '../../operations';
import type { Context } from '../context';

const AT_ONCE = 4;
const LISTED_OVERLAPS = 10;

/** As `land` would merge it: together with the unlanded work that it builds on. */
async function trialMerge(work: FinishedWork, engine: Engine, env: Env): Promise<MergedTree> {
  const { task, base, tip, head } = work;
  const after = [...task.after, ...(task.parent ? [task.parent] : [])];
  const missing = await missingWork(engine, env, { ...task, base, after });
  const folder = mergeFolderOf(task);
  return missing.length > 0 ? mergeTrees(folder, env, tip, head) : mergeWork(folder, env, tip, work);
}

async function itemOf(work: FinishedWork, engine: Engine, env: Env): Promise<Omit<ReviewItem, 'overlaps'>> {
  const { task, base, head, base_commit } = work;
  const { summary, usage, reviews, events } = task;
  const [diffstat, merged] = await Promise.all([
    readDiffstat(task.git_dir, env, [base_commit, head]),
    trialMerge(work, engine, env).catch(() => undefined),
  ]);
  const review = reviews.at(-1);
  const ending = events.findLast(({ type }) => type === 'not_landed' || type === 'reviewed');
  return {
    ...taskRow(task),
    base,
    head,
    base_commit,
    summary,
    diffstat,
    verdict: review?.verdict ?? null,
    review_summary: review?.summary ?? '',
    findings: review?.findings ?? [],
    check: checkOutcomeOf(task),
    cost_usd: usage.cost_usd,
    tokens: usage.input_tokens + usage.output_tokens,
    merges_cleanly: merged ? !merged.conflicts : null,
    conflicts: merged?.conflicts ?? [],
    not_landed: ending?.type === 'not_landed' ? ending.reason : undefined,
  };
}

/** By task: the earlier ones for the same base that change some of its files, other than those that it builds on. */
async function findOverlaps(works: FinishedWork[], env: Env): Promise<Map<string, string[]>> {
  const overlaps = new Map<string, string[]>();
  for (const gitDir of new Set(works.map(({ task }) => task.git_dir))) {
    const ofRepository = works.filter(({ task }) => task.git_dir === gitDir);
    const files = await changedFiles(gitDir, env, ofRepository);
    const changers = new Map<string, string[]>();
    for (const [index, { task, base }] of ofRepository.entries()) {
      const keys = (files[index] ?? []).map((path) => `${base} ${path}`);
      const earlier = new Set(keys.flatMap((key) => changers.get(key) ?? []));
      overlaps.set(task.id, [...earlier].filter((id) => !task.after.includes(id)).slice(0, LISTED_OVERLAPS));
      for (const key of keys) changers.set(key, [...(changers.get(key) ?? []).slice(0, LISTED_OVERLAPS), task.id]);
    }
  }
  return overlaps;
}

export async function review(all: boolean, { engine, caller }: Context): Promise<Output<'review'>> {
  const env = inheritable(caller.env);
  const gitDir = all ? undefined : await gitDirOf(caller.cwd, env);
  const works = await unlandedWork(engine, env, gitDir);
  const [items, overlaps] = await Promise.all([
    pLimit(AT_ONCE).map(works, (work) => itemOf(work, engine, env)),
    findOverlaps(works, env),
  ]);
  const landing = engine.view.list('task').filter((task) => task.landing && (gitDir ?? task.git_dir) === task.git_dir);
  return {
    tasks: items.map((item) => ({ ...item, overlaps: overlaps.get(item.id) ?? [] })),
    landing: landing.map(taskRow),
  };
}

/** How many tasks `review --all` lists. If git is slow, some that were merged by hand are counted for now. */
export function countUnlanded({ engine, caller }: Context, only?: Set<string>): Promise<number> {
  const { view, host } = engine;
  const counts = ({ id }: { id: string }): boolean => only?.has(id) ?? true;
  const atMost = view.list('task').filter((task) => task.host === host && awaitsLanding(task) && counts(task)).length;
  if (atMost === 0) return Promise.resolve(0);
  const counted = unlandedWork(engine, inheritable(caller.env)).then(
    (works) => works.filter(({ task }) => counts(task)).length,
  );
  return Promise.race([counted, sleep(5 * SECOND, atMost, { ref: false })]);
}

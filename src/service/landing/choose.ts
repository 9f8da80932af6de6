// Which tasks a `land` is for, and whether each can land.

import { gitDirOf, resolveCommit } from '../../adapters/git/checkout';
import { branchTips } from '../../adapters/git/fast-forward';
import { mergedInto } from '../../adapters/git/merged';
import { LaybyError } from '../../domain/errors';
import { awaitsLanding, type Destination, destinationOf, isApproved } from '../../domain/landing/landing';
import { describeTask } from '../../domain/task/describe';
import { isFinished, type Task } from '../../domain/task/task';
import { missingWork, unlandedWork, withHandMerges } from '../../engine/landing/finished-work';
import { requireRepository } from '../../engine/tasks/workspace/branch-checks';
import { inheritable } from '../../home/environments';
import type { Context } from '../context';
import { requireBranchStillOwn } from '../tasks/branches';
import { requireLocalTask } from '../tasks/here';

export interface Chosen {
  task: Task;
  /** Set for one that is yet to be sent to its line. */
  destination?: Destination;
  /** Why it cannot be. */
  refusal?: string;
}

/** Whether this same call, before a restart of the daemon, sent the task to land. */
export const wasSentBy = ({ events }: Task, request: string): boolean =>
  events.some((event) => event.type === 'landing' && event.request === request);

async function allOfRepository({ engine, caller }: Context): Promise<Task[]> {
  const env = inheritable(caller.env);
  const gitDir = await gitDirOf(caller.cwd, env);
  const unlanded = new Set((await unlandedWork(engine, env, gitDir)).map(({ task }) => task.id));
  const isMeant = (task: Task): boolean =>
    wasSentBy(task, caller.request) ||
    // A call that is repeated must not take in work that has ended since it was typed.
    (task.landing
      ? true
      : unlanded.has(task.id) &&
        (caller.outages.length === 0 || Date.parse(task.finished_at ?? '') <= caller.startedAt));
  return engine.view
    .list('task')
    .filter((task) => task.git_dir === gitDir && task.host === engine.host && isMeant(task))
    .sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
}

type Router = (task: Task) => Promise<Destination>;

function routerFor(named: Task[], onto: string | undefined, { engine, caller }: Context): Router {
  const all = engine.view.list('task');
  const branches = new Map<string, Map<string, string>>();
  return async (task) => {
    const { git_dir } = task;
    const tips = branches.get(git_dir) ?? (await branchTips(git_dir, inheritable(caller.env)));
    branches.set(git_dir, tips);
    const stays = (name: string): boolean =>
      tips.has(name) && !named.some((other) => other.git_dir === git_dir && other.branch === name && !other.landed);
    return { ...destinationOf(task, all, stays), ...(onto && { base: onto }) };
  };
}

/** The tasks in order, each after the unlanded ones that it builds on. */
async function withEarlierWork(named: Task[], route: Router, { engine, caller }: Context): Promise<Task[]> {
  const all = new Map<string, Task>();
  async function add(task: Task): Promise<void> {
    if (all.has(task.id)) return;
    const routed = { ...task, ...(await route(task)) };
    for (const other of task.landed ? [] : await missingWork(engine, inheritable(caller.env), routed))
      if ((awaitsLanding(other) || other.landing) && (await route(other)).base === routed.base) await add(other);
    all.set(task.id, task);
  }
  for (const task of named) await add(task);
  return [...all.values()];
}

const refuse = ({ id }: Task, why: string, recovery: string): LaybyError =>
  new LaybyError('not_allowed', `The task ${id} ${why}.`, { recovery });

function requireLandable(task: Task): void {
  const { id, pr } = task;
  if (!isFinished(task)) throw refuse(task, `has not finished; it is ${describeTask(task)}`, `layby task wait ${id}`);
  if (pr && task.status === 'done') throw refuse(task, `was merged as ${pr.url}`, 'git pull');
  if (!isApproved(task) || !task.head)
    throw refuse(task, 'was closed before its work was approved', `layby task reopen ${id} --note "Finish it."`);
}

async function plan(task: Task, onto: string | undefined, route: Router, { engine, caller }: Context): Promise<Chosen> {
  const { id, git_dir, landed, head } = task;
  const env = inheritable(caller.env);
  if (task.landing && onto && onto !== task.base)
    throw refuse(
      task,
      `is on its way to ${task.base}; to land it on ${onto}, cancel it first`,
      `layby task cancel ${id}`,
    );
  if (task.landing || (landed && !isFinished(task)) || wasSentBy(task, caller.request)) return { task };
  requireLandable(task);
  const destination = await route(task);
  if (destination.base === task.branch) throw refuse(task, 'cannot land on its own branch', `layby land ${id}`);
  const ref = `refs/heads/${destination.base}`;
  if (!(await resolveCommit(git_dir, env, ref))) {
    if (landed && !onto) return { task };
    const what = onto ? `"${onto}" is` : `The base of ${id}, ${destination.base}, is`;
    throw new LaybyError('invalid', `${what} not a local branch.`, { recovery: `layby land ${id} --onto BRANCH` });
  }
  // The user may have reset the base since.
  const isThere = async (commit: string): Promise<boolean> => mergedInto(git_dir, env, commit, ref);
  if (landed && ((await isThere(landed.commit)) || (await isThere(head as string)))) return { task };
  requireBranchStillOwn(engine, task);
  return { task, destination };
}

/** For a task that the others do not wait for. */
export function refusalOf(error: unknown): string {
  if (!(error instanceof LaybyError)) throw error;
  return error.details.recovery ? `${error.message} Try: ${error.details.recovery}` : error.message;
}

/** Throws, before anything has changed, if one that was named cannot land. `--all` passes over such a task. */
export async function chooseTasks(ids: string[], onto: string | undefined, context: Context): Promise<Chosen[]> {
  const { engine, caller } = context;
  const found = ids.length > 0 ? ids.map((id) => engine.view.find('task', id).value) : await allOfRepository(context);
  for (const task of found) {
    requireLocalTask(engine, task, 'landed');
    requireRepository(task);
  }
  const named = await withHandMerges(engine, inheritable(caller.env), found);
  const [route, chosen] = [routerFor(named, onto, context), [] as Chosen[]];
  for (const task of await withEarlierWork(named, route, context)) {
    const planned = await plan(task, onto, route, context).catch((error) => {
      if (ids.length === 0 && !onto) return { task, refusal: refusalOf(error) };
      if (error instanceof LaybyError) error.message += ' Nothing was landed.';
      throw error;
    });
    chosen.push(planned);
  }
  return chosen;
}

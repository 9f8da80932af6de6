// Which tasks a `land` is for, and whether each can land.

import { gitDirOf, resolveCommit } from '../../adapters/git/checkout';
import { mergedInto } from '../../adapters/git/merged';
import { LaybyError } from '../../domain/errors';
import { awaitsLanding, destinationOf, isApproved } from '../../domain/landing/landing';
import { describeTask } from '../../domain/task/describe';
import { isFinished, type Task } from '../../domain/task/task';
import { unlandedWork, withHandMerges } from '../../engine/landing/finished-work';
import { inheritable } from '../../home/environments';
import type { Context } from '../context';
import { requireLocalTask } from '../tasks/here';

export interface Chosen {
  task: Task;
  /** Set for one that is yet to be sent to its line. */
  destination?: Pick<Task, 'base' | 'repo'>;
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

/** The tasks in order, each after the unlanded ones that it builds on. */
async function withEarlierWork(named: Task[], { engine, caller }: Context): Promise<Task[]> {
  const all = new Map<string, Task>();
  async function add(task: Task): Promise<void> {
    if (all.has(task.id)) return;
    const earlier = task.after.flatMap((id) => engine.view.get('task', id) ?? []);
    const same = task.landed
      ? []
      : earlier.filter(({ git_dir, base }) => git_dir === task.git_dir && base === task.base);
    for (const other of await withHandMerges(engine, inheritable(caller.env), same))
      if (
        other.head !== other.base_commit &&
        (awaitsLanding(other) || named.some(({ id }) => id === other.id) || wasSentBy(other, caller.request))
      )
        await add(other);
    all.set(task.id, task);
  }
  for (const task of named) await add(task);
  return [...all.values()];
}

function requireLandable(task: Task): void {
  const { id, pr } = task;
  const refuse = (why: string, recovery: string): LaybyError =>
    new LaybyError('not_allowed', `The task ${id} ${why}. Nothing was landed.`, { recovery });
  if (!isFinished(task)) throw refuse(`has not finished; it is ${describeTask(task)}`, `layby task wait ${id}`);
  if (pr && task.status === 'done') throw refuse(`was merged as ${pr.url}`, 'git pull');
  if (!isApproved(task) || !task.head)
    throw refuse('was closed before its work was approved', `layby task reopen ${id} --note "Finish it."`);
}

async function plan(task: Task, onto: string | undefined, { engine, caller }: Context): Promise<Chosen> {
  const { id, git_dir, landed, head } = task;
  const env = inheritable(caller.env);
  requireLocalTask(engine, task, 'landed');
  if (task.landing || wasSentBy(task, caller.request)) return { task };
  requireLandable(task);
  const destination = { ...destinationOf(task, engine.view.list('task')), ...(onto && { base: onto }) };
  const ref = `refs/heads/${destination.base}`;
  if (!(await resolveCommit(git_dir, env, ref))) {
    if (landed && !onto) return { task };
    const what = onto ? `"${onto}" is` : `The base of ${id}, ${destination.base}, is`;
    throw new LaybyError('invalid', `${what} not a local branch. Nothing was landed.`, {
      recovery: `layby land ${id} --onto BRANCH`,
    });
  }
  // The user may have reset the base since.
  const isThere = async (commit: string): Promise<boolean> => mergedInto(git_dir, env, commit, ref);
  if (landed && ((await isThere(landed.commit)) || (await isThere(head as string)))) return { task };
  return { task, destination };
}

/** Throws, before anything has changed, if one of them cannot land. */
export async function chooseTasks(ids: string[], onto: string | undefined, context: Context): Promise<Chosen[]> {
  const { engine, caller } = context;
  const named = ids.length > 0 ? ids.map((id) => engine.view.find('task', id).value) : await allOfRepository(context);
  const tasks = await withEarlierWork(await withHandMerges(engine, inheritable(caller.env), named), context);
  const chosen: Chosen[] = [];
  for (const task of tasks) chosen.push(await plan(task, onto, context));
  return chosen;
}

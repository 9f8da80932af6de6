// What operations say about a task's priority, start and budget.

import { profilesFor } from '../../adapters/agents/profiles';
import type { RepoConfig } from '../../config/repo-config';
import { LaybyError } from '../../domain/errors';
import {
  type Budget,
  describeSpent,
  isSpent,
  raiseCommand,
  reports,
  type TaskLimits,
  UNITS,
  unmeasuredLimit,
} from '../../domain/quota/budget';
import { fallbackChain } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { booksOf } from '../../engine/quota/situation';
import { dailyBudgets, familyBudgets } from '../../engine/quota/spend';
import type { TaskOptions } from '../../operations/task-options';
import type { Context } from '../context';
import { momentOf } from './moment';

type Limit = Pick<Budget, 'task' | 'unit'>;

const limitsOf = (task: string, limits: TaskLimits): Limit[] =>
  UNITS.flatMap((unit) => (limits[`max_${unit}`] === undefined ? [] : { task, unit }));

const unmeasured = (message: string): LaybyError => new LaybyError('invalid', message, { code: 'LIMIT_NOT_MEASURED' });

/** Refuses a limit that could not hold on these profiles or their fallbacks. `given` is what the caller just asked for. */
function requireMeasured(
  { config, caller, engine }: Context,
  names: string[],
  limits: Limit[],
  given: TaskLimits,
): void {
  const known = profilesFor(config, caller.env);
  const all = [...limits, ...dailyBudgets(booksOf(engine))];
  const used = names
    .flatMap((name) => fallbackChain(Object.fromEntries(known), name))
    .flatMap((name) => (known.has(name) ? { name, runtime: known.get(name)?.runtime ?? 'command' } : []));
  for (const { name, runtime } of used) {
    const problem = unmeasuredLimit(all, name, runtime);
    if (problem) throw unmeasured(problem);
  }
  if (given.max_cost !== undefined && used[0] && !used.some(({ runtime }) => reports(runtime, 'cost')))
    throw unmeasured(
      `--max-cost would hold nothing, since ${used[0].runtime} reports no cost. Use --max-tokens alone.`,
    );
}

/** The fields of a new task that say when it runs and what it may spend. */
export function quotaOfNewTask(
  context: Context,
  { id, profiles }: { id: string; profiles: string[] },
  input: TaskOptions,
  defaults: RepoConfig['task'],
): Pick<Task, 'at' | 'priority' | keyof TaskLimits> {
  const { engine, inside, caller } = context;
  const parent = inside && engine.view.get('task', inside.task);
  const { max_cost = defaults.max_cost, max_tokens = defaults.max_tokens } = input;
  const inherited = parent ? familyBudgets(booksOf(engine), parent) : [];
  requireMeasured(context, profiles, [...limitsOf(id, { max_cost, max_tokens }), ...inherited], input);
  // Otherwise an agent could spend, through another task, quota that is not spare.
  const priority = parent?.priority === 'spare' ? 'spare' : (input.priority ?? parent?.priority ?? 'normal');
  return { at: input.at === undefined ? undefined : momentOf(input.at, caller), priority, max_cost, max_tokens };
}

export function requireMeasuredSwap(context: Context, task: Task, names: (string | undefined)[]): void {
  const profiles = names.filter((name) => name !== undefined);
  if (task.host === context.engine.host)
    requireMeasured(context, profiles, familyBudgets(booksOf(context.engine), task), {});
}

/** By task, the limits to set: those that have stopped this task, which may be an ancestor's, or else its own. */
export function limitsToSet(context: Context, task: Task, given: TaskLimits): Record<string, TaskLimits> {
  const budgets = familyBudgets(booksOf(context.engine), task);
  if (task.host === context.engine.host)
    requireMeasured(context, [task.developer, task.reviewer], [...budgets, ...limitsOf(task.id, given)], given);
  const limits: Record<string, TaskLimits> = {};
  for (const { unit } of limitsOf(task.id, given)) {
    const spent = budgets.filter((budget) => budget.unit === unit && isSpent(budget));
    for (const { task: owner = task.id } of spent.length > 0 ? spent : [{ task: task.id }])
      limits[owner] = { ...limits[owner], [`max_${unit}`]: given[`max_${unit}`] };
  }
  return limits;
}

/** Refuses a resume that would only stop the task again. */
export function requireResumable({ engine, caller }: Context, task: Task): void {
  // A retried call may itself have led to this state.
  if (caller.outages.length > 0) return;
  const spent = task.action?.cause === 'budget' && familyBudgets(booksOf(engine), task).find(isSpent);
  const refuse = (message: string, recovery?: string): never => {
    throw new LaybyError('not_allowed', message, { recovery });
  };
  if (spent) refuse(describeSpent(spent), raiseCommand(task.id, spent.unit));
  const { reason, detail } = task.waiting ?? {};
  if (reason === 'paused') refuse(`${detail} A resume does not pass that.`, 'layby unpause');
  if (reason === 'budget') refuse(`${detail} A resume does not pass a budget; raise it, and the task goes on.`);
}

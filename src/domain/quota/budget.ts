// Limits on cost and tokens, and what has been spent against them.

import type { RunReport, RuntimeName, Tokens } from '../agent/agent';
import { DAY, HOUR, iso } from '../time';

export type Unit = 'cost' | 'tokens';
export const UNITS: Unit[] = ['cost', 'tokens'];
export type Spend = Record<Unit, number>;

/** A task's own limits. They cover the tasks that its agents add. */
export interface TaskLimits {
  max_cost?: number;
  max_tokens?: number;
}

/** One limit that a run would count against. */
export interface Budget {
  /** The task that has the limit. Absent for the day's. */
  task?: string;
  unit: Unit;
  limit: number;
  spent: number;
  /** The cost that other runs under way are allowed, and have not reported yet. */
  reserved: number;
  /** How many runs may draw on it at once. */
  sharers: number;
}

/** What one run spent, and when it ended. */
export interface Spending extends Spend {
  run: string;
  at: string;
}

const REPORTED: Record<RuntimeName, Unit[]> = { claude: UNITS, codex: ['tokens'], cursor: [], command: UNITS };

export const reports = (runtime: RuntimeName, unit: Unit): boolean => REPORTED[runtime].includes(unit);

export const noSpend = (): Spend => ({ cost: 0, tokens: 0 });

export const spendOf = ({ input_tokens, output_tokens, cost_usd }: Tokens): Spend => ({
  cost: cost_usd,
  tokens: input_tokens + output_tokens,
});

/** One run's own share of what it reports. `before` is what the resumed conversation had reported so far. */
export function tokensOfRun(
  { tokens, cumulative = [] }: Pick<RunReport, 'tokens' | 'cumulative'>,
  before?: Tokens,
): Tokens {
  const own = (key: keyof Tokens): number =>
    Math.max(0, (tokens?.[key] ?? 0) - (cumulative.includes(key) ? (before?.[key] ?? 0) : 0));
  return { input_tokens: own('input_tokens'), output_tokens: own('output_tokens'), cost_usd: own('cost_usd') };
}

/** What a conversation has reported so far. A run that was killed reports no cost, and the next one includes it. */
export const conversationTotals = (reported?: Tokens, before?: Tokens): Tokens | undefined =>
  reported ? { ...reported, cost_usd: reported.cost_usd || (before?.cost_usd ?? 0) } : before;

/** Sums of dollars are rounded, so that ten times 0.1 reaches a limit of 1. */
const rounded = (amount: number): number => Math.round(amount * 1e6) / 1e6;

export const isSpent = ({ limit, spent }: Budget): boolean => rounded(limit - spent) <= 0;
export const unreserved = ({ limit, spent, reserved }: Budget): number => rounded(limit - spent - reserved);

/**
 * The most that a run may cost, for a CLI that tells its cost only at the end but can be given a ceiling. It is one
 * share of each budget, so that runs side by side cannot pass it together. A run that uses it up is resumed with more.
 */
export function allowanceFrom(budgets: Budget[]): number | undefined {
  const shares = budgets
    .filter(({ unit }) => unit === 'cost')
    .map((budget) => Math.min(unreserved(budget), Math.max(1e-6, rounded(budget.limit / budget.sharers))));
  return shares.length > 0 ? Math.min(...shares) : undefined;
}

export const settingOf = ({ task, unit }: Pick<Budget, 'task' | 'unit'>): string =>
  task === undefined ? `limits.daily_${unit}` : `--max-${unit}`;

export const formatAmount = (unit: Unit, amount: number): string =>
  unit === 'tokens' ? `${amount} tokens` : `$${amount > 0 && amount < 0.1 ? rounded(amount) : amount.toFixed(2)}`;

export const describeLimits = (limits: TaskLimits): string =>
  UNITS.flatMap((unit) => {
    const limit = limits[`max_${unit}`];
    return limit === undefined ? [] : formatAmount(unit, limit);
  }).join(', ');

export function describeSpent(budget: Budget): string {
  const { task, unit, limit, spent } = budget;
  const whose = task === undefined ? "Today's budget" : `The budget of the task ${task}`;
  return `${whose} is spent: ${formatAmount(unit, spent)} of ${formatAmount(unit, limit)} (${settingOf(budget)}).`;
}

export const raiseCommand = (task: string, unit: Unit): string =>
  `layby task resume ${task} --max-${unit} ${unit === 'cost' ? 'USD' : 'N'}`;

/** Why one of these limits could not hold on a profile, if so. A limit on tokens stands in for one on cost. */
export function unmeasuredLimit(
  limits: Pick<Budget, 'task' | 'unit'>[],
  profile: string,
  runtime: RuntimeName,
): string | undefined {
  const hasStandIn = (task?: string): boolean =>
    reports(runtime, 'tokens') && limits.some((other) => other.task === task && other.unit === 'tokens');
  const limit = limits.find(({ task, unit }) => !reports(runtime, unit) && !hasStandIn(task));
  if (!limit) return undefined;
  const wayOut = reports(runtime, 'tokens')
    ? `Limit its tokens with ${settingOf({ ...limit, unit: 'tokens' })}`
    : 'Remove the limit';
  return `${settingOf(limit)} cannot hold on the profile ${profile}, since ${runtime} reports no ${limit.unit}. ${wayOut}, or use another profile.`;
}

// The longest day, and a change of zone.
const KEPT_MS = DAY + 14 * HOUR;
const KEPT_RUNS = 50;

/** A task's latest runs with one more. Past a bound the oldest two merge, so nothing that was spent is forgotten. */
export function withSpending(recent: Spending[], run: string, spend: Spend, now: number): Spending[] {
  const all = [...recent.filter(({ at }) => Date.parse(at) > now - KEPT_MS), { ...spend, run, at: iso(now) }];
  const [first, second, ...rest] = all;
  if (!first || !second || all.length <= KEPT_RUNS) return all;
  return [{ ...second, cost: first.cost + second.cost, tokens: first.tokens + second.tokens }, ...rest];
}

// What has been spent against each budget. Ended runs are in their tasks' records, and those under way are noted here.

import type { HomeConfig } from '../../config/home-config';
import type { Tokens } from '../../domain/agent/agent';
import { type Budget, noSpend, type Spend, spendOf, UNITS } from '../../domain/quota/budget';
import { lineageOf } from '../../domain/task/lineage';
import { isFinished, type Task } from '../../domain/task/task';
import { runDir } from '../../home/task-files';
import type { View } from '../view/view';
import { readTerms } from './terms-file';

/** A task's latest agent run. It counts until the task's record has it. */
interface LiveRun {
  run: string;
  at: number;
  tokens?: Tokens;
  /** The cost that it is allowed and has not reported. */
  allowance?: number;
}

const liveRuns = new Map<string, LiveRun>();

export const noteLiveRun = (task: string, run: Omit<LiveRun, 'at'>): void =>
  void liveRuns.set(task, { ...run, at: Date.now() });

/** For a run that has been ended or never began. */
export function releaseAllowance(task: string): void {
  const live = liveRuns.get(task);
  if (live) live.allowance = undefined;
}

const isCounted = ({ usage }: Task, run: string): boolean => usage.recent?.some((each) => each.run === run) ?? false;

/** The tokens of the task's run under way. */
export function liveTokensOf(task: Task): Tokens | undefined {
  const live = liveRuns.get(task.id);
  return live && live.run === task.running?.run && !isCounted(task, live.run) ? live.tokens : undefined;
}

/** Takes up the allowances of the runs that an earlier daemon started. */
export function restoreLiveRuns(tasks: Task[]): void {
  for (const { id, running } of tasks) {
    if (running?.profile === undefined || liveRuns.has(id)) continue;
    noteLiveRun(id, { run: running.run, allowance: readTerms(runDir(id, running.run))?.allowance });
  }
}

/** Sums over the records: for the day, and for each task with all that it has added. */
interface Ledger {
  day: Spend;
  families: Map<string, Spend & { open: number; limits: Partial<Spend> }>;
  lineage(id: string): string[];
}

const add = (sum: Spend, more: Spend): void => {
  for (const unit of UNITS) sum[unit] += more[unit];
};

function ledgerOf(tasks: Task[], host: string, dayBegan: number): Ledger {
  const parents = new Map(tasks.map(({ id, parent }) => [id, parent]));
  const ledger: Ledger = { day: noSpend(), families: new Map(), lineage: (id) => lineageOf(parents, id) };
  const latestSetting = new Map<string, string>();
  for (const task of tasks) {
    for (const run of (task.host === host && task.usage.recent) || [])
      if (Date.parse(run.at) >= dayBegan) add(ledger.day, run);
    for (const id of ledger.lineage(task.id)) {
      const family = ledger.families.get(id) ?? { ...noSpend(), open: 0, limits: {} };
      ledger.families.set(id, family);
      add(family, spendOf(task.usage));
      if (!isFinished(task)) family.open++;
      for (const unit of UNITS) {
        const limit = (id === task.id ? task : task.raised?.[id])?.[`max_${unit}`];
        const key = `${id} max_${unit}`;
        const setAt = task.limits_set_at?.[key] ?? '';
        if (limit === undefined || setAt < (latestSetting.get(key) ?? '')) continue;
        family.limits[unit] = limit;
        latestSetting.set(key, setAt);
      }
    }
  }
  return ledger;
}

/** What the sums are taken from. */
export interface Books {
  view: View;
  host: string;
  limits: HomeConfig['limits'];
  slots: number;
  dayBegan: number;
}

let cached: { view: View; key: string; ledger: Ledger } | undefined;

function currentLedger({ view, host, dayBegan }: Books): Ledger {
  const key = `${view.version} ${dayBegan}`;
  if (cached?.view !== view || cached.key !== key)
    cached = { view, key, ledger: ledgerOf(view.list('task'), host, dayBegan) };
  return cached.ledger;
}

/** `recorded` and the runs under way that pass `test`, with what is reserved for those of other tasks than `asker`. */
function withLiveRuns(
  { view }: Books,
  recorded: Spend,
  asker: string | undefined,
  test: (task: string, live: LiveRun) => boolean,
): { spent: Spend; reserved: number } {
  const sum = { spent: { cost: recorded.cost, tokens: recorded.tokens }, reserved: 0 };
  for (const [id, live] of liveRuns) {
    const task = view.get('task', id);
    if (!task || isCounted(task, live.run)) liveRuns.delete(id);
    else if (test(id, live)) {
      if (live.tokens) add(sum.spent, spendOf(live.tokens));
      if (id !== asker && !isFinished(task)) sum.reserved += live.allowance ?? 0;
    }
  }
  return sum;
}

/** Drops the notes that nothing needs any more. */
export function forgetLiveRun(view: View, id: string): void {
  const task = view.get('task', id);
  if (!task || isFinished(task)) liveRuns.delete(id);
}

/** The day's budgets, as the task `asker` finds them. */
export function dailyBudgets(books: Books, asker?: string): Budget[] {
  return UNITS.flatMap((unit) => {
    const limit = books.limits[`daily_${unit}`];
    if (limit === undefined) return [];
    const isToday = (_task: string, { at }: LiveRun): boolean => at >= books.dayBegan;
    const { spent, reserved } = withLiveRuns(books, currentLedger(books).day, asker, isToday);
    return { unit, limit, spent: spent[unit], reserved: unit === 'cost' ? reserved : 0, sharers: books.slots };
  });
}

/** The task's own budgets, and those of the tasks above it. */
export function familyBudgets(books: Books, { id, parent, max_cost, max_tokens }: Task): Budget[] {
  if ((parent ?? max_cost ?? max_tokens) === undefined) return [];
  const { families, lineage } = currentLedger(books);
  return lineage(id).flatMap((task) => {
    const family = families.get(task);
    return UNITS.flatMap((unit) => {
      const limit = family?.limits[unit];
      if (!family || limit === undefined) return [];
      const { spent, reserved } = withLiveRuns(books, family, id, (other) => lineage(other).includes(task));
      const sharers = Math.max(1, Math.min(books.slots, family.open));
      return { task, unit, limit, spent: spent[unit], reserved: unit === 'cost' ? reserved : 0, sharers };
    });
  });
}

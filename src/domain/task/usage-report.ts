import { emptyTotals, type Phase, type Task, type UsageTotals } from './task';

export interface UsageReport {
  tasks: (Pick<Task, 'id' | 'title' | 'status' | 'round' | 'repo'> & UsageTotals)[];
  profiles: ({ name: string; tasks: number } & UsageTotals)[];
  total: UsageTotals;
}

export const PHASES: Phase[] = ['working', 'waiting', 'retrying', 'human'];

function sum(parts: UsageTotals[]): UsageTotals {
  const total = emptyTotals();
  for (const totals of parts) {
    for (const key of ['runs', 'input_tokens', 'output_tokens', 'cost_usd'] as const) total[key] += totals[key];
    for (const phase of PHASES) total.ms[phase] += totals.ms[phase];
  }
  return total;
}

/** A task's totals by profile, including the span that is still open. */
function sharesOf({ usage, spans, finished_at }: Task, now: number): [profile: string, UsageTotals][] {
  const open = finished_at ? undefined : spans.at(-1);
  if (!open?.profile) return Object.entries(usage.profiles);
  const openSpanTotals = emptyTotals();
  openSpanTotals.ms[open.phase] = Math.max(0, now - Date.parse(open.from));
  return [...Object.entries(usage.profiles), [open.profile, openSpanTotals]];
}

/** What these tasks have used up to `now`, by task and by profile. */
export function usageReport(tasks: Task[], now: number): UsageReport {
  const shares = tasks.flatMap((task) => sharesOf(task, now).map(([name, totals]) => ({ id: task.id, name, totals })));
  const rows = tasks.map((task) => {
    const { id, title, status, round, repo } = task;
    return { id, title, status, round, repo, ...sum(sharesOf(task, now).map(([, totals]) => totals)) };
  });
  const profiles = [...new Set(shares.map(({ name }) => name))].sort().map((name) => {
    const own = shares.filter((share) => share.name === name);
    return { name, tasks: new Set(own.map(({ id }) => id)).size, ...sum(own.map(({ totals }) => totals)) };
  });
  return { tasks: rows, profiles, total: sum(rows) };
}

// A task's events, timeline and usage totals.

import type { RunReport, Tokens } from '../agent/agent';
import { spendOf, tokensOfRun, withSpending } from '../quota/budget';
import { clip } from '../text';
import { iso } from '../time';
import type { NewEvent } from './events';
import { profileFor, type TaskState } from './state';
import { emptyTotals, isFinished, type Span, type Task, type UsageTotals } from './task';

// The record is written at each change, so its lists are bounded; the workflow's history has the rest.
const KEPT_ENTRIES = 200;

export function keepLatest<T>(list: T[], item: T, limit = KEPT_ENTRIES): void {
  list.splice(0, list.push(item) - limit);
}

export const addEvent = (task: Task, event: NewEvent): void => keepLatest(task.events, { ...event, at: iso() });

function totalsFor({ usage }: Pick<Task, 'usage'>, profile: string | undefined): UsageTotals[] {
  if (profile === undefined) return [usage];
  if (!Object.hasOwn(usage.profiles, profile)) usage.profiles[profile] = emptyTotals();
  return [usage, usage.profiles[profile] as UsageTotals];
}

function spanOf({ task, stage, retries }: TaskState): Omit<Span, 'from'> {
  const { action, waiting, running, status } = task;
  const profile = running?.profile ?? profileFor(task, stage === 'review' ? 'reviewer' : 'developer');
  if (action) return { phase: 'human', label: action.type, profile };
  if (!waiting) return { phase: retries > 0 ? 'retrying' : 'working', label: status, profile };
  const backingOff = waiting.reason === 'throttled' || waiting.reason === 'outage';
  return { phase: backingOff ? 'retrying' : 'waiting', label: waiting.reason, profile };
}

/** Closes the open span if the task has moved on, and opens the next. */
export function updateTimeline(state: TaskState, now: number): void {
  const { task } = state;
  if (task.finished_at) return;
  const [last, current] = [task.spans.at(-1), spanOf(state)];
  const same = last?.phase === current.phase && last.label === current.label && last.profile === current.profile;
  if (same && !isFinished(task)) return;
  if (last) for (const totals of totalsFor(task, last.profile)) totals.ms[last.phase] += now - Date.parse(last.from);
  if (last?.from === iso(now)) task.spans.pop();
  if (isFinished(task)) task.finished_at = iso(now);
  else keepLatest(task.spans, { ...current, from: iso(now) });
}

export function addTokens(task: Pick<Task, 'usage'>, profile: string, tokens: Tokens): void {
  for (const totals of totalsFor(task, profile)) {
    totals.runs++;
    for (const key of ['input_tokens', 'output_tokens', 'cost_usd'] as const) totals[key] += tokens[key];
  }
}

/** Adds an ended run. `before` is what the resumed conversation had reported so far. */
export function addUsage(
  task: Task,
  { run, profile }: { run: string; profile: string },
  report: RunReport,
  before?: Tokens,
): void {
  const tokens = tokensOfRun(report, before);
  addTokens(task, profile, tokens);
  task.usage.recent = withSpending(task.usage.recent ?? [], run, spendOf(tokens), Date.now());
}

const [KEPT_SUMMARIES, EARLIER_SUMMARY_CHARACTERS] = [20, 4000];

/** The latest summary is whole in the task's record. The first, which describes the change, always stays. */
export function addSummary({ task, summaries }: TaskState, text: string): void {
  task.summary = text;
  if (text.trim()) summaries.push({ round: task.round, text: clip(text, EARLIER_SUMMARY_CHARACTERS) });
  summaries.splice(1, summaries.length - KEPT_SUMMARIES);
}

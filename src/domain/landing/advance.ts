// The landing rule: green work lands in one batch, a red batch is halved, and the base moves only to a commit that passed.

import { iso } from '../time';
import { applyCommand, type Entry, entryOf, forget, type Line, type Standing } from './line';

export interface Combination {
  /** Where the base was. */
  tip: string;
  /** The tasks whose work is in the combination, each with the commit that adds it. The last one is checked. */
  members: { task: string; commit: string }[];
  /** The tasks that need no check to know their standing. Those in neither list wait for a later batch. */
  settled: Record<string, Standing>;
  /** The tasks that have ended without leaving. */
  gone: string[];
}

export type CheckResult = { outcome: 'passed' | 'abandoned' } | { outcome: 'failed'; failure: string; log?: string };

/** `blocked` says why, for each task that stands in the way. */
export type MoveResult = { outcome: 'moved' | 'overtaken' } | { outcome: 'refused'; blocked: Record<string, string> };

/** What touches the world. Each step may be done twice, after a crash. */
export interface LandingSteps {
  combine(batch: Entry[]): Promise<Combination>;
  /** `abandoned` once one of the batch is leaving. */
  check(commit: string, combination: Combination, members: Entry[]): Promise<CheckResult>;
  move(combination: Combination): Promise<MoveResult>;
  /** Tells the task to ask for its standing. */
  tell(task: string): void;
}

export const hasLeavers = (line: Line): boolean => line.batch.some((task) => entryOf(line, task)?.isLeaving);

/** Tasks that conflict in the same files take turns, or each would have to resolve a conflict with all before it. */
function inTurnWithOthers(line: Line, entry: Entry, files: string[]): Standing {
  const ahead = line.entries.find(
    (other) => other !== entry && other.standing.state !== 'landed' && other.resolves?.some((f) => files.includes(f)),
  );
  entry.resolves = ahead ? undefined : files;
  return { state: 'conflict', files, behind: ahead?.task };
}

export function settle(line: Line, task: string, standing: Standing, { tell }: Pick<LandingSteps, 'tell'>): void {
  const entry = entryOf(line, task);
  if (!entry) return;
  entry.standing = standing.state === 'conflict' ? inTurnWithOthers(line, entry, standing.files) : standing;
  line.batch = line.batch.filter((each) => each !== task);
  line.suspects = line.suspects.filter((each) => each !== task);
  if (standing.state === 'landed')
    for (const other of line.entries) other.needs = other.needs.filter((n) => n !== task);
  tell(task);
}

/** Those that still want to land join again. */
function sendOff(line: Line, tasks: string[], { tell }: LandingSteps): void {
  for (const task of tasks) {
    forget(line, task);
    tell(task);
  }
}

async function land(line: Line, combination: Combination, steps: LandingSteps): Promise<void> {
  const moved = await steps.move(combination);
  if (moved.outcome === 'refused')
    for (const [task, reason] of Object.entries(moved.blocked)) settle(line, task, { state: 'blocked', reason }, steps);
  if (moved.outcome !== 'moved') return;
  for (const { task, commit } of combination.members) settle(line, task, { state: 'landed', commit, at: iso() }, steps);
  // The base is green now, so the tasks that waited for that can join again.
  const held = line.entries.flatMap(({ task, standing }) => (standing.state === 'base_red' ? task : []));
  sendOff(line, held, steps);
  if (held.length > 0) applyCommand(line, { do: 'expect', tasks: held }, Date.now());
}

async function tryBatch(line: Line, batch: Entry[], steps: LandingSteps): Promise<void> {
  const combination = await steps.combine(batch);
  const { tip, settled, gone } = combination;
  sendOff(line, gone, steps);
  for (const [task, standing] of Object.entries(settled)) settle(line, task, standing, steps);
  const members = combination.members.flatMap(({ task }) => entryOf(line, task) ?? []);
  const [commit, last] = [combination.members.at(-1)?.commit, members.at(-1)];
  if (!commit || !last || hasLeavers(line)) return;
  line.batch = members.map(({ task }) => task);

  async function check(what: string, retries: number): Promise<CheckResult> {
    const result = await steps.check(what, combination, members);
    if (result.outcome === 'passed') line.green = what;
    return result.outcome === 'failed' && retries > 0 ? check(what, retries - 1) : result;
  }

  // Halving a batch tries its work again anyway.
  const { retries } = last;
  const result = await check(commit, members.length === 1 ? retries : 0);
  if (result.outcome !== 'failed')
    return result.outcome === 'passed' && !hasLeavers(line) ? land(line, combination, steps) : undefined;

  const ofBase: CheckResult = line.green === tip ? { outcome: 'passed' } : await check(tip, retries);
  if (ofBase.outcome === 'abandoned') return;
  line.suspects = ofBase.outcome === 'passed' && members.length > 1 ? line.batch : [];
  if (ofBase.outcome === 'failed')
    for (const { task } of members)
      settle(line, task, { state: 'base_red', tip, failure: ofBase.failure, log: ofBase.log }, steps);
  else if (members.length === 1)
    settle(line, last.task, { state: 'failed', failure: result.failure, log: result.log }, steps);
}

/** Tries one batch from `nextBatch`. If a step throws, `line.batch` names the tasks that it was for. */
export async function advance(line: Line, batch: Entry[], steps: LandingSteps): Promise<void> {
  line.batch = batch.map(({ task }) => task);
  await tryBatch(line, batch, steps);
  line.batch = [];
  for (const { task, isLeaving } of line.entries) if (isLeaving) steps.tell(task);
}

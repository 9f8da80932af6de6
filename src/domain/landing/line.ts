// The line of tasks that wait to land on one base, and what they can ask of it.

import { SECOND } from '../time';

/** What the line has found out about a task. */
export type Standing =
  | { state: 'waiting' }
  | { state: 'landed'; commit: string; at: string }
  /** `behind` is a task that is resolving a conflict in the same files. */
  | { state: 'conflict'; files: string[]; behind?: string }
  /** The check passes on the base, and fails with this task's work. */
  | { state: 'failed'; failure: string; log?: string }
  | { state: 'base_red'; tip: string; failure: string; log?: string }
  /** Only a person can help. */
  | { state: 'blocked'; reason: string };

export interface Joining {
  task: string;
  /** A join with the same `attempt` keeps the task's standing. */
  attempt: string;
  /** Its place: earlier goes first. */
  since: number;
  head: string;
  base_commit: string;
  squash: boolean;
  /** The tasks that must land first. */
  needs: string[];
  /** Its `limits.check_retries`. */
  retries: number;
}

/** A task keeps its entry, and so its place, while its developer repairs it. */
export interface Entry extends Joining {
  standing: Standing;
  /** The files of the conflict that it is resolving, or has resolved. */
  resolves?: string[];
  /** It has asked to leave while its work was being tried. */
  isLeaving?: boolean;
}

export interface LinePlace {
  id: string;
  host: string;
  git_dir: string;
  base: string;
}

/** One run of the base's scripts on a commit. */
export interface Trial {
  id: string;
  commit: string;
  /** The commit of the base whose layby.yaml counts. */
  tip: string;
  /** The task whose environment and folder it borrows. */
  task: string;
  /** The tasks whose developers' limits apply. */
  tasks: string[];
  lease?: string;
}

export interface TrialScript {
  kind: 'install' | 'setup' | 'check';
  script: string;
  limitMs: number;
}

/** The whole state of a line's workflow, and its record. */
export interface Line extends LinePlace {
  entries: Entry[];
  /** The tasks of one `layby land` that have yet to join. They are waited for, so that all share one check. */
  expected: string[];
  expectedUntil: number;
  /** The tasks that are being combined, checked or landed. */
  batch: string[];
  /** What is left of a batch that failed. */
  suspects: string[];
  /** The last commit that passed. */
  green?: string;
  trial?: Trial;
  /** What it does, or waits for, in a few words. */
  doing?: string;
  /** Set when the workflow is started only to clean up; names who ended it. */
  closedBy?: string;
}

export type LineCommand =
  | { do: 'expect'; tasks: string[] }
  /** An expected task is not coming. */
  | { do: 'pass'; task: string }
  | { do: 'join'; joining: Joining }
  /** Refused for a task that has landed, or is in the batch. Its standing is then the answer. */
  | { do: 'withdraw'; task: string }
  | { do: 'forget'; task: string };

const EXPECT_MS = 30 * SECOND;

export const emptyLine = (place: LinePlace): Line => ({
  ...place,
  entries: [],
  expected: [],
  expectedUntil: 0,
  batch: [],
  suspects: [],
});

export const entryOf = (line: Line, task: string): Entry | undefined =>
  line.entries.find((entry) => entry.task === task);

function join(line: Line, joining: Joining): Standing {
  const known = entryOf(line, joining.task);
  if (!known) {
    line.entries.push({ ...joining, standing: { state: 'waiting' } });
    line.entries.sort((a, b) => a.since - b.since);
  } else if (known.attempt === joining.attempt) known.needs = joining.needs;
  // The line has the last word on work that it is trying, or has landed.
  else if (known.standing.state !== 'landed' && !line.batch.includes(known.task))
    Object.assign(known, joining, { standing: { state: 'waiting' }, isLeaving: false });
  return known?.standing ?? { state: 'waiting' };
}

export function forget(line: Line, task: string): void {
  line.entries = line.entries.filter((entry) => entry.task !== task);
}

function withdraw(line: Line, task: string): Standing | undefined {
  const entry = entryOf(line, task);
  if (entry?.standing.state === 'landed') return entry.standing;
  if (entry && line.batch.includes(task)) {
    entry.isLeaving = true;
    return { state: 'waiting' };
  }
  forget(line, task);
  return undefined;
}

/** Returns the standing of the task that the command is about, if it is in line afterwards. */
export function applyCommand(line: Line, command: LineCommand, now: number): Standing | undefined {
  if (command.do === 'expect') {
    // Another `land` may have brought them here already.
    const absent = command.tasks.filter((task) => !entryOf(line, task));
    line.expected = [...new Set([...(now < line.expectedUntil ? line.expected : []), ...absent])];
    line.expectedUntil = now + EXPECT_MS;
    return undefined;
  }
  const task = command.do === 'join' ? command.joining.task : command.task;
  if (line.expected.includes(task)) line.expectedUntil = now + EXPECT_MS;
  line.expected = line.expected.filter((each) => each !== task);
  if (command.do === 'join') return join(line, command.joining);
  if (command.do === 'withdraw') return withdraw(line, task);
  if (command.do === 'forget') forget(line, task);
  return undefined;
}

/** Those of `among` that can be tried together, each after those that it needs. */
function readyEntries({ entries }: Line, among: Entry[]): Entry[] {
  const ready = new Map<string, Entry>();
  const landed = new Set(entries.flatMap(({ task, standing }) => (standing.state === 'landed' ? task : [])));
  const canGo = ({ task, standing, isLeaving, needs }: Entry): boolean =>
    !ready.has(task) &&
    standing.state === 'waiting' &&
    !isLeaving &&
    needs.every((other) => ready.has(other) || landed.has(other));
  for (let size = -1; size < ready.size; ) {
    size = ready.size;
    for (const entry of among) if (canGo(entry)) ready.set(entry.task, entry);
  }
  return [...ready.values()];
}

/** What to try next: all that is ready or, after a failure, the first half of the suspects. */
export function nextBatch(line: Line, now: number): Entry[] {
  if (line.expected.length > 0 && now < line.expectedUntil) return [];
  const suspects = readyEntries(
    line,
    line.entries.filter(({ task }) => line.suspects.includes(task)),
  );
  return suspects.length > 0 ? suspects.slice(0, Math.ceil(suspects.length / 2)) : readyEntries(line, line.entries);
}

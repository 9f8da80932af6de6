// A workflow that was terminated from outside is started once more, only to clean up as a cancel would.
import type { Lease, LeaseState } from './lease/lease';
import { cancel } from './lease/rules';
import type { Kind, Records } from './records';
import { TEMPORAL_OPERATOR } from './requests';
import type { TaskState } from './task/state';
import { isFinished, type Task } from './task/task';

interface Closing<Record> {
  /** Whether the record shows that nothing is left to clean up. */
  isOver(record: Record): boolean;
  /** The input for that last run, from the latest record and the latest state that could be read. */
  input(record: Record, state: never): unknown;
}

const closedBy = TEMPORAL_OPERATOR;

function closingLease(lease: Lease, stored: LeaseState): LeaseState {
  const granted = stored.granted || lease.state !== 'queued';
  const state = { ...stored, lease: structuredClone(lease), granted, joining: undefined, moving: undefined };
  cancel(state, {}, closedBy, Date.now());
  return state;
}

function closingTask(task: Task, stored: TaskState): TaskState {
  const stopped = {
    ...task,
    waiting: null,
    action: null,
    running: null,
    capGenerations: undefined,
    candidates: undefined,
  };
  // In any other stage, the worktree holds nothing but what scripts have left.
  const stage = task.status === 'developing' ? 'develop' : stored.stage;
  return { ...stored, task: stopped, stage, started: stored.started || task.status !== 'queued', closedBy };
}

export const CLOSINGS: { [K in Kind]?: Closing<Records[K]> } = {
  task: { isOver: isFinished, input: closingTask },
  lease: { isOver: ({ state }) => state === 'reaped', input: closingLease },
  landing: { isOver: ({ entries }) => entries.length === 0, input: (line) => ({ ...line, closedBy }) },
  wait: { isOver: ({ over }) => over, input: (wait) => ({ ...wait, closedBy }) },
  run: { isOver: ({ state }) => state !== 'running', input: (run) => ({ ...run, closedBy }) },
  question: { isOver: ({ state }) => state !== 'open', input: (question) => ({ ...question, state: 'withdrawn' }) },
};

/** Whether a workflow has closed while its record still shows unfinished work or held units. */
export const wasTerminated = ({ kind, open, value }: { kind: Kind; open: boolean; value: object }): boolean =>
  !open && (CLOSINGS[kind] as Closing<object> | undefined)?.isOver(value) === false;

// `task attach`: a person works in the task's worktree, and nothing moves the task until they leave.

import type { Failure } from '../errors';
import type { ProcessId } from '../process';
import type { ActionType, Choice, Task } from './task';

export interface Attachment {
  /** The request that made it. */
  id: string;
  by: string;
  at: string;
  /** It lasts as long as one of these does. */
  processes: ProcessId[];
}

export const refuseAttached = ({ id, attached }: Pick<Task, 'id' | 'attached'>): Failure | undefined =>
  attached && {
    kind: 'not_allowed',
    code: 'ATTACHED',
    message: `${attached.by} is attached to the task ${id} (process ${attached.processes[0]?.pid}), and it stands still until they leave.`,
  };

const HAND_BACK: Partial<Record<ActionType, { choice: Choice; note?: string }>> = {
  policy_escalation: { choice: 'resume' },
  attempts_exhausted: { choice: 'retry' },
  final_review: { choice: 'repair', note: 'A person has worked on this by hand. Finish what they began, if anything.' },
};

/** The answer that lets the agents go on. A question or a plan has none, since it needs the person's own. */
export const handBackAnswer = ({ action }: Task): { choice: Choice; note?: string } | undefined =>
  action ? HAND_BACK[action.type] : undefined;

// Takes up what a person did while they were attached.

import { readsNotes } from '../../domain/task/notes';
import { type Stage, setMessage } from '../../domain/task/state';
import { commitEdits } from './commit';
import type { TaskContext } from './context';

export function expectEdits({ state }: TaskContext): void {
  state.wasAttached = true;
  // A review that was cut short was of the work as it stood.
  delete state.conversations.reviewer;
  if (state.stage !== 'develop') return;
  const text = 'They may have changed files or made commits. Look at the worktree first, and keep what they did.';
  setMessage(state, { heading: 'A person has worked on this task by hand', text });
}

/** The stage to go to, if the worktree has changed. */
async function commitPersonsEdits(context: TaskContext): Promise<Stage | undefined> {
  const { state, task } = context;
  const before = task.head;
  context.mayHaveEdits = true;
  const isCommitted = readsNotes(state.stage) || (await commitEdits(context));
  state.wasAttached = undefined;
  if (!isCommitted) return 'develop';
  return task.head === before ? undefined : 'check';
}

/** Runs a stage. Approved work that a person has changed since is checked and reviewed again before it goes anywhere. */
export async function withPersonsEdits(
  context: TaskContext,
  step: (context: TaskContext) => Promise<Stage>,
): Promise<Stage> {
  const { state } = context;
  const next = (state.wasAttached && (await commitPersonsEdits(context))) || (await step(context));
  const isAccepted = next === 'done' && state.stage === 'review';
  return (state.wasAttached && isAccepted && (await commitPersonsEdits(context))) || next;
}

// `task say`: what a note interrupts, and how the work goes back for one that nobody has read.

import { condition } from '@temporalio/workflow';
import type { Role, RunReport } from '../../domain/agent/agent';
import type { Failure } from '../../domain/errors';
import { isOpen } from '../../domain/remote/delivery';
import { notAllowed, type RequestSender } from '../../domain/requests';
import { setFields } from '../../domain/set-fields';
import {
  ANSWER_READ,
  addAnswer,
  addNote,
  type Hearing,
  NOTES_HEARD,
  nextNoteNumber,
  readsNotes,
  refuseNote,
  unreadNotes,
} from '../../domain/task/notes';
import { reviewText } from '../../domain/task/reviews';
import { type Stage, setMessage, type TaskRequests } from '../../domain/task/state';
import { keepLatest } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import type { Question } from '../../domain/wait/question';
import { onSignal } from '../common/signals';
import { Interruption, type TaskContext } from './context';

function interrupt(context: TaskContext, by: string): void {
  context.interruption ??= new Interruption('note', by);
}

export async function say(
  context: TaskContext,
  { text, now, by }: TaskRequests['say'] & RequestSender,
): Promise<Failure | undefined> {
  const { state, task } = context;
  const tooLate = notAllowed(`The task ${task.id} is finishing.`, `layby task reopen ${task.id} --note "…"`);
  // Nothing takes a pull request out of GitHub's merge queue, so it would merge without the note.
  const isQueued =
    isOpen(state.delivery) && state.delivery.pull.merge.state === 'queued' && state.stage === 'deliver' && !task.action;
  const refusal =
    context.isEnding || isQueued || context.interruption?.kind === 'close' ? tooLate : refuseNote(task, text);
  if (refusal) return refusal;
  const number = nextNoteNumber(task);
  addNote(state, text, { by, number, now, heard_at: null });
  context.event({ type: 'said', number, by, note: clip(text, 200) });
  if (task.action) return undefined;

  if (readsNotes(state.stage)) {
    if (task.running?.profile && (now || context.agentHasMailbox === false)) interrupt(context, by);
    return undefined;
  }
  // A check or a review may finish, since the developer can use its result. Any wait on the way is pointless now.
  if (task.running && !now) return undefined;
  interrupt(context, by);
  await condition(() => readsNotes(state.stage) || context.isEnding || task.action !== null);
  if (!context.isEnding) return undefined;
  // A merge that was under way has gone through.
  task.notes = task.notes?.filter((note) => note.number !== number);
  task.events = task.events.filter((event) => event.type !== 'said' || event.number !== number);
  return tooLate;
}

function markHeard({ task, state }: TaskContext, hearings: Hearing[]): void {
  for (const note of unreadNotes(task)) {
    note.heard_at = hearings.find(({ number }) => number === note.number)?.at ?? null;
    const role = state.stage === 'plan' ? 'planner' : 'developer';
    // The daemon may have been down at the time.
    if (note.heard_at) keepLatest(task.events, { type: 'heard', number: note.number, role, at: note.heard_at });
  }
}

export function acceptNotes(context: TaskContext): void {
  onSignal<Hearing[]>(NOTES_HEARD, (hearings) => {
    markHeard(context, hearings);
    context.publish();
  });
  onSignal<Question>(ANSWER_READ, (question) => {
    addAnswer(context.state, question);
    context.publish();
  });
}

/** The unread notes that a prompt written now gives this role to act on. */
export const notesToActOn = ({ task }: TaskContext, role: Role): number[] =>
  role === 'reviewer' ? [] : unreadNotes(task).map(({ number }) => number);

/** Call once the agent has started. One with no mailbox starts again for a note that its prompt just missed. */
export function expectNotes(context: TaskContext, role: Role, promptNotes: number[], hasMailbox: boolean): void {
  context.agentHasMailbox = hasMailbox;
  const missed = notesToActOn(context, role).some((number) => !promptNotes.includes(number));
  if (missed && !hasMailbox) interrupt(context, 'layby');
}

/** Call once the agent has ended. A run that was cut short may not have kept what it heard, so that is said again. */
export function recordHearings(context: TaskContext, { heard = [], stop }: RunReport, conversation?: string): void {
  context.agentHasMailbox = undefined;
  markHeard(context, heard);
  for (const note of context.task.notes ?? [])
    if (stop === 'finished' && heard.some(({ number }) => number === note.number)) note.heard_in = conversation;
}

function returnToDeveloper({ state, task }: TaskContext): Stage {
  // What held the reviewer up, and a review that it had begun, were about the work as it was.
  setFields(state, { awaitsCommit: false, backoff: undefined, backoffsInRow: 0, invalidVerdict: undefined });
  delete state.conversations.reviewer;
  const review = task.reviews.at(-1);
  if (review?.round !== task.round) return 'develop';
  // The reviewer did not ask for this round, so it does not count against `max_rounds`.
  setFields(task, { round: task.round + 1, max_rounds: task.max_rounds + 1 });
  if (review.verdict !== 'approved') setMessage(state, { heading: 'The last review', text: reviewText(review) });
  return 'develop';
}

/** The stage to go to, given the one that the last step chose. */
export function stageAfterNotes(context: TaskContext, next: Stage): Stage {
  const { state, task } = context;
  if (context.interruption?.kind === 'note') context.interruption = undefined;
  context.agentHasMailbox = undefined;
  // Only an approval ends a task with its work still open to change.
  const isMerged =
    next === 'done' && (state.stage === 'land' ? task.landed : state.stage !== 'review' || isOpen(state.delivery));
  // A task that is in a landing line must leave it first, which its next step sees to.
  const isInLine = next === 'land' && state.landingAttempt !== undefined;
  const goesBack = unreadNotes(task).length > 0 && !isInLine && !readsNotes(next) && next !== 'closed' && !isMerged;
  const stage = goesBack ? returnToDeveloper(context) : next;
  context.isEnding = stage === 'done' || stage === 'closed';
  return stage;
}

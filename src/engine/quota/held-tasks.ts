// The rule, applied to a task that waits. Its record has the hold as it was then; these give it as it is now.

import { needsPerson, soonest, waitingFor } from '../../domain/quota/held-task';
import type { Situation } from '../../domain/quota/hold';
import { type Hold, holdOn, pauseHold, UNKNOWN } from '../../domain/quota/hold';
import type { Task, Waiting } from '../../domain/task/task';
import { currentPause } from '../../home/pause';
import { situationOf, type Viewer } from './situation';

/** When to look at a held task again: `now` if it should be woken, and `UNKNOWN` if time alone will not free it. */
export function dueAt(viewer: Viewer, task: Task, now: number): number {
  const holds = (task.candidates ?? [])
    .filter(({ held }) => held)
    .map((candidate) => holdOn({ ...situationOf(viewer, task, candidate), waived: ['pause'] }, now));
  if (holds.length > 0 && holds.length === task.candidates?.length && holds.every((hold) => hold && needsPerson(hold)))
    return now;
  return Math.min(UNKNOWN, ...holds.map((hold) => hold?.until ?? now));
}

/** What a task that waits for a slot waits for. */
export function waitingForSlot(): Waiting {
  const hold = pauseHold(currentPause(), Date.now());
  return hold ? waitingFor(hold) : { reason: 'agent_slot', until: null };
}

/** A pause that ends before the task could start anyway is not what it waits for. */
function holdToShow(situation: Situation, now: number): Hold | undefined {
  const hold = holdOn(situation, now);
  if (hold?.cause !== 'pause' || hold.start === UNKNOWN) return hold;
  const unpaused = holdOn({ ...situation, waived: ['pause'] }, now);
  return unpaused?.start === hold.start ? unpaused : hold;
}

/** What a task that was refused admission waits for now. Undefined if only its gates can tell. */
export function heldFor(viewer: Viewer, task: Task): Waiting | undefined {
  const { candidates = [] } = task;
  const holds = candidates.map((candidate) => holdToShow(situationOf(viewer, task, candidate), Date.now()));
  if (candidates.some(({ held }, index) => held && !holds[index])) return waitingForSlot();
  const first = holds.every(Boolean) ? soonest(holds as Hold[]) : undefined;
  return first && waitingFor(first);
}

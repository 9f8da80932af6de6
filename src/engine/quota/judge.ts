// The rule, applied to a task that asks for admission.

import { type Candidate, needsPerson, waivedBy } from '../../domain/quota/held-task';
import { type Hold, type HoldCause, holdOn } from '../../domain/quota/hold';
import { workflowIdOf } from '../../domain/records';
import type { TaskState } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import type { Engine } from '../engine';
import { dependsOnMeter, refreshMeterFor } from './readings';
import { situationOf } from './situation';

export interface Judgement {
  /** Set if the profile is held back by something other than its gates. */
  hold?: Hold;
  waived: HoldCause[];
}

/** The task's record. Just after a change the view may lag behind the workflow, and `afresh` rules that out. */
export async function recordOf({ view, loader }: Engine, id: string, afresh = false): Promise<Task> {
  if (afresh || !view.entry('task', id)) await loader.read(workflowIdOf('task', id));
  return view.find('task', id).value;
}

function judgeNow(engine: Engine, task: Task, candidate: Candidate, resume: TaskState['pendingResume']): Judgement {
  const [situation, now] = [situationOf(engine, task, candidate), Date.now()];
  // A paused task waits in line for a slot, which keeps its place.
  const holdWithout = (...waived: HoldCause[]): Hold | undefined =>
    holdOn({ ...situation, waived: ['pause', ...waived] }, now);
  const waived = resume ? waivedBy(resume, holdWithout()?.causes ?? []) : [];
  // A cap is the gate's to decide: it chooses the probe, and knows which caps a resume passes.
  const hold = resume ? holdWithout('cap', ...waived) : holdWithout();
  return { waived, hold: hold?.cause === 'cap' ? undefined : hold };
}

export async function judge(
  engine: Engine,
  id: string,
  candidate: Candidate,
  resume: TaskState['pendingResume'],
): Promise<Judgement> {
  const task = await recordOf(engine, id);
  const first = judgeNow(engine, task, candidate, resume);
  if (first.hold && needsPerson(first.hold))
    return judgeNow(engine, await recordOf(engine, id, true), candidate, resume);
  if (first.hold || !dependsOnMeter(situationOf(engine, task, candidate))) return first;
  await refreshMeterFor(engine, task, candidate);
  return judgeNow(engine, task, candidate, resume);
}

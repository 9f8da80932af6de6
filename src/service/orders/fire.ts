// What a schedule does when it fires.
import { isRepeat } from '../../config/cron';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Firing, Schedule } from '../../domain/orders/order';
import { HOUR, iso } from '../../domain/time';
import { noteOnOrder, openTasksOf, problemAfter } from '../../engine/orders/orders';
import { zoneOf } from '../../engine/orders/temporal-schedules';
import { recordCreatedBy } from '../../engine/temporal/own-id';
import type { Daemon } from '../context';
import { taskRequest } from '../tasks/add';
import { addTaskFor } from './order';

/** Adds the schedule's task, unless the last one is still open, and records that. */
export async function fire(
  daemon: Daemon,
  schedule: Schedule,
  request: string,
  settles?: number,
): Promise<Required<Firing>> {
  const { engine } = daemon;
  const { id, name, title } = schedule;
  const own = recordCreatedBy(engine.view, taskRequest(request, {}));
  const [open] = own ? [] : openTasksOf(engine, 'schedule', name);
  const task =
    own ??
    open ??
    (await addTaskFor(daemon, 'schedule', schedule, {
      request,
      origin: { schedule: name },
      by: `the schedule ${name}`,
      taskFrom: (options) => ({ ...options, title }),
    }));
  const last = { at: iso(), result: open ? 'skipped' : 'added', task_id: task.id } as const;
  await noteOnOrder(engine, 'schedule', id, { fields: { last, problem: null }, settles });
  return last;
}

/** A laptop that has just woken often has no network yet. */
const passes = (error: unknown): boolean =>
  !(error instanceof LaybyError) || error.kind === 'unreachable' || error.details.code === 'REMOTE_UNAVAILABLE';
const QUIET_FAILURES = 3;

/** Acts on a firing from Temporal. Throws if it should be tried again; `failures` is how often it has so far. */
export async function fireIfDue(daemon: Daemon, schedule: Schedule, failures: number): Promise<void> {
  const { id, request, cron, due, firedAt } = schedule;
  if (due === null) return;
  // One that comes late stands for all that were missed after it.
  if (firedAt - due < HOUR && isRepeat(cron, zoneOf(schedule), due))
    return noteOnOrder(daemon.engine, 'schedule', id, { fields: {}, settles: due });
  try {
    await fire(daemon, schedule, `${request} firing ${due}`, due);
  } catch (error) {
    if (passes(error) && failures < QUIET_FAILURES) throw error;
    const fields = {
      last: { at: iso(), result: 'failed' as const },
      problem: problemAfter(schedule, messageOf(error)),
    };
    await noteOnOrder(daemon.engine, 'schedule', id, { fields, settles: passes(error) ? undefined : due });
    if (passes(error)) throw error;
  }
}

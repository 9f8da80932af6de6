import { IANAZone } from 'luxon';
import { LaybyError } from '../../domain/errors';
import { orderName, type Schedule, type ScheduleReport } from '../../domain/orders/order';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import type { Engine } from '../../engine/engine';
import { openOrders } from '../../engine/orders/orders';
import { ensureSchedule, nextRunOf, setPaused, zoneOf } from '../../engine/orders/temporal-schedules';
import { renewKeys } from '../../home/environments';
import type { scheduleOperations } from '../../operations/orders';
import { shortHash } from '../../system/hash';
import type { Context, Handlers } from '../context';
import { fire } from './fire';
import { addOrder, inOrdersTurn, removeOrder } from './order';

const idOf = ({ host }: Engine, name: string): string => shortHash(`${host}/${name.toLowerCase()}`, 12);

/** Temporal knows a zone by its exact name only. */
function zoneIn({ TZ }: Env): string | undefined {
  const name = TZ?.replace(/^:?(.*zoneinfo\/)?/, '');
  if (!name || name === '/etc/localtime') return undefined;
  if (/^[a-z]/i.test(name) && IANAZone.isValidZone(name))
    return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  throw new LaybyError(
    'invalid',
    `TZ is "${oneLine(name, 60)}"; a schedule needs a zone's name, such as Europe/Paris.`,
  );
}

function requireSchedule(engine: Engine, name: string): Schedule {
  const entry = engine.view.entry('schedule', idOf(engine, name));
  if (entry?.open) return entry.value;
  const there = engine.view.entries('schedule').find(({ open, value }) => open && value.name === name)?.value.host;
  const message = there
    ? `The schedule ${name} belongs to the host ${there}; run this there.`
    : `There is no schedule "${name}".`;
  throw new LaybyError('not_found', message, { recovery: 'layby schedule list' });
}

async function report(engine: Engine, schedule: Schedule): Promise<ScheduleReport> {
  const described = await ensureSchedule(engine, schedule);
  const { request, git_dir, due, firedAt, ...shown } = schedule;
  return { ...shown, zone: zoneOf(schedule), paused: described.state.paused, next_run: nextRunOf(schedule, described) };
}

/** Runs `work` in the schedule's turn, and adds the schedule as it is afterwards. */
const withSchedule = <T>(
  { engine }: Context,
  name: string,
  work: (schedule: Schedule) => Promise<T>,
): Promise<T & { schedule: ScheduleReport }> =>
  inOrdersTurn('schedule', idOf(engine, name), async () => ({
    ...(await work(requireSchedule(engine, name))),
    schedule: await report(engine, requireSchedule(engine, name)),
  }));

const pauseOrResume = (name: string, paused: boolean, context: Context): Promise<{ schedule: ScheduleReport }> =>
  withSchedule(context, name, async (schedule) => {
    if (!paused) renewKeys(orderName('schedule', schedule.id), context.caller.env);
    await ensureSchedule(context.engine, schedule);
    await setPaused(context.engine, schedule, paused, context.sender.by);
    return {};
  });

export const scheduleHandlers: Handlers<typeof scheduleOperations> = {
  'schedule add'({ name, cron, title, ...options }, context) {
    const id = idOf(context.engine, name);
    return inOrdersTurn('schedule', id, async () => {
      const fields = { name, title, cron, zone: zoneIn(context.caller.env), due: null, firedAt: 0, last: null };
      const schedule = await addOrder({ kind: 'schedule', id, name, fields, options }, context);
      return { schedule: await report(context.engine, schedule) };
    });
  },

  async 'schedule list'(_input, { engine }) {
    const reports = openOrders(engine, 'schedule').map(({ id }) =>
      inOrdersTurn('schedule', id, async () => {
        const entry = engine.view.entry('schedule', id);
        return entry?.open ? report(engine, entry.value) : [];
      }),
    );
    return { schedules: (await Promise.all(reports)).flat() };
  },

  'schedule pause': ({ name }, context) => pauseOrResume(name, true, context),
  'schedule resume': ({ name }, context) => pauseOrResume(name, false, context),

  'schedule run': ({ name }, context) =>
    withSchedule(context, name, async (schedule) => {
      renewKeys(orderName('schedule', schedule.id), context.caller.env);
      const { task_id, result } = await fire(
        context.daemon,
        schedule,
        context.caller.request,
        schedule.due ?? undefined,
      );
      return { task_id, skipped: result === 'skipped' };
    }),

  async 'schedule remove'({ name }, context) {
    // A repeated call may itself have removed it.
    if (context.caller.outages.length === 0) requireSchedule(context.engine, name);
    await removeOrder('schedule', idOf(context.engine, name), context);
    return { name };
  },
};

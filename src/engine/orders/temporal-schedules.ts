// The Temporal Schedule behind each of layby's. It keeps the time, and whether it is paused.
import {
  type CalendarSpec,
  DAYS_OF_WEEK,
  MONTHS,
  type ScheduleDescription,
  type ScheduleHandle,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import { type Calendar, calendarsFor, isRepeat } from '../../config/cron';
import { hostQueue } from '../../domain/fleet/host';
import type { Schedule } from '../../domain/orders/order';
import { iso } from '../../domain/time';
import { machineZoneName } from '../../system/zone';
import type { Engine } from '../engine';
import { WORKFLOW_TASK_TIMEOUT } from '../temporal/workflow-client';

export const zoneOf = ({ zone }: Schedule): string => zone ?? machineZoneName();

const scheduleIdOf = ({ host, name }: Schedule): string => `${host}/${name.toLowerCase()}`;

const withHandle = <T>(
  { client, workflows }: Engine,
  schedule: Schedule,
  use: (handle: ScheduleHandle) => Promise<T>,
): Promise<T> => workflows.call(() => use(client.schedule.getHandle(scheduleIdOf(schedule))));

const unlessGone = (error: unknown): undefined => {
  if (!(error instanceof ScheduleNotFoundError)) throw error;
};

const calendarSpec = ({ minute, hour, dayOfMonth, month, dayOfWeek, year }: Calendar): CalendarSpec => ({
  minute,
  hour: hour.length < 24 ? hour : '*',
  dayOfMonth: dayOfMonth.length < 31 ? dayOfMonth : '*',
  month: month.length < 12 ? month.flatMap((number) => MONTHS[number - 1] ?? []) : '*',
  dayOfWeek: dayOfWeek.length < 7 ? dayOfWeek.flatMap((number) => DAYS_OF_WEEK[number] ?? []) : '*',
  year,
});

const specFor = (cron: string, timezone: string, now: number): ScheduleSpec => ({
  calendars: calendarsFor(cron, timezone, now).map(calendarSpec),
  timezone,
});

/** Makes the Temporal Schedule if it is missing, and moves it to the present time zone. */
export function ensureSchedule(engine: Engine, schedule: Schedule): Promise<ScheduleDescription> {
  const { id, host, cron } = schedule;
  const zone = zoneOf(schedule);
  return withHandle(engine, schedule, async (handle) => {
    const described = await handle.describe().catch(unlessGone);
    if (described?.spec.timezone === zone) return described;
    const settings = {
      spec: specFor(cron, zone, Date.now()),
      // However late, a firing still counts; `takeFiring` makes one of many.
      policies: { overlap: 'SKIP', catchupWindow: '3650 days' },
      action: {
        type: 'startWorkflow',
        workflowType: 'firing',
        workflowId: `firing/${id}`,
        taskQueue: hostQueue(host),
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        args: [id] as [string],
      },
    } as const;
    if (described) await handle.update(({ state }) => ({ ...settings, state }));
    else await engine.client.schedule.create({ scheduleId: handle.scheduleId, ...settings });
    return handle.describe();
  });
}

export function nextRunOf(schedule: Schedule, { state, info }: ScheduleDescription): string | null {
  const next = info.nextActionTimes.map(Number).find((time) => !isRepeat(schedule.cron, zoneOf(schedule), time));
  return state.paused || next === undefined ? null : iso(next);
}

export const setPaused = (engine: Engine, schedule: Schedule, paused: boolean, by: string): Promise<void> =>
  withHandle(engine, schedule, (handle) =>
    paused ? handle.pause(`Paused by ${by}`) : handle.unpause(`Resumed by ${by}`),
  );

export const deleteSchedule = (engine: Engine, schedule: Schedule): Promise<void> =>
  withHandle(engine, schedule, (handle) => handle.delete().catch(unlessGone));

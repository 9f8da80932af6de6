// The schedules and intakes in the view.
import { randomUUID } from 'node:crypto';
import {
  type FailingOrder,
  failureOfOrder,
  type Intake,
  type Order,
  type OrderKind,
  type OrderRequests,
} from '../../domain/orders/order';
import { type Records, workflowIdOf } from '../../domain/records';
import { labelTarget } from '../../domain/remote/labels';
import { type PollResult, pollerId } from '../../domain/remote/poller';
import { isFinished, type Task } from '../../domain/task/task';
import { clip, plain } from '../../domain/text';
import { iso } from '../../domain/time';
import type { Engine } from '../engine';

/** This host's, oldest first. */
export const openOrders = <K extends OrderKind>({ view, host }: Engine, kind: K): Records[K][] =>
  view
    .entries(kind)
    .flatMap(({ open, value }) => (open && value.host === host ? [value] : []))
    .sort((a, b) => (a.created_at < b.created_at ? -1 : 1));

export const failingOrders = (engine: Engine): FailingOrder[] =>
  [...openOrders(engine, 'schedule'), ...openOrders(engine, 'intake')].flatMap((order) => failureOfOrder(order) ?? []);

export const openTasksOf = ({ view, host }: Engine, kind: OrderKind, name: string): Task[] =>
  view
    .list('task')
    .filter((task) => task[kind]?.toLowerCase() === name.toLowerCase() && task.host === host && !isFinished(task));

export const latestPoll = ({ view }: Engine, intake: Intake): PollResult | undefined =>
  view.get('poller', pollerId(intake.host, intake.source))?.parts[labelTarget(intake)];

/** Returns once the view shows the change. */
export async function noteOnOrder(
  engine: Engine,
  kind: OrderKind,
  id: string,
  note: OrderRequests['note'],
): Promise<void> {
  await engine.workflows.request(kind, id, 'note', { ...note, request: randomUUID(), by: 'layby' }, engine.stopping);
  await engine.loader.read(workflowIdOf(kind, id));
}

/** A problem that goes on keeps its time, so that a person is told of it once. */
export function problemAfter({ problem }: Order, cause: string): Order['problem'] {
  const message = clip(plain(cause), 1000);
  return { message, at: problem?.message === message ? problem.at : iso() };
}

// The reactor of schedules and intakes. It stands this high because it adds tasks as a caller would.
import { lastValidConfig } from '../../config/home-config';
import { backoff } from '../../domain/backoff';
import type { Intake, OrderKind, Schedule } from '../../domain/orders/order';
import { workflowIdOf } from '../../domain/records';
import { openOrders } from '../../engine/orders/orders';
import { ensureSchedule } from '../../engine/orders/temporal-schedules';
import { log } from '../../system/log';
import { onZoneChange } from '../../system/zone';
import type { Daemon } from '../context';
import { fireIfDue } from './fire';
import { clearAwayOrder, inOrdersTurn } from './order';
import { takeIssues } from './take-issues';

export function tendOrders(daemon: Daemon): void {
  const { engine } = daemon;
  const { view, host, stopping } = engine;
  const [changed, looking] = [new Set<string>(), new Set<string>()];
  let followsZone = false;

  async function tend(kind: OrderKind, id: string, failures: number): Promise<void> {
    const entry = view.entry(kind, id);
    if (entry?.value.host !== host || stopping.aborted) return;
    if (!entry.open) return clearAwayOrder(engine, kind, id);
    if (kind === 'intake') return takeIssues(daemon, entry.value as Intake);
    if (!followsZone) onZoneChange(stopping, () => lookAtAll('schedule'));
    followsZone = true;
    await fireIfDue(daemon, entry.value as Schedule, failures);
    await ensureSchedule(engine, entry.value as Schedule);
  }

  /** Looks until nothing has changed since the last look began. A failure is followed by a back-off. */
  async function keepLooking(kind: OrderKind, id: string, key: string): Promise<void> {
    for (let failures = 0; changed.delete(key) && !stopping.aborted; ) {
      const request = view.get(kind, id)?.request;
      try {
        await inOrdersTurn(kind, id, () => tend(kind, id, failures));
        failures = 0;
      } catch (error) {
        log(`${key} failed; trying again`, error);
        changed.add(key);
        const deadline = Date.now() + backoff(lastValidConfig().limits, ++failures);
        const wasAddedAgain = (): true | undefined => view.get(kind, id)?.request !== request || undefined;
        await view.until([key], wasAddedAgain, { signal: stopping, deadline }).catch(() => {});
      }
    }
    looking.delete(key);
  }

  function look(kind: OrderKind, id: string): void {
    const key = workflowIdOf(kind, id);
    changed.add(key);
    if (looking.has(key)) return;
    looking.add(key);
    void keepLooking(kind, id, key);
  }

  function lookAtAll(kind: OrderKind): void {
    for (const { id } of openOrders(engine, kind)) look(kind, id);
  }

  for (const kind of ['schedule', 'intake'] as const) {
    view.on(kind, ({ id }) => look(kind, id));
    for (const { id } of view.entries(kind)) look(kind, id);
  }
  view.on('poller', () => lookAtAll('intake'));
  view.on('task', ({ id }) => {
    const { value: task, open } = view.entry('task', id) ?? {};
    if (task?.intake) look('intake', task.intake);
    else if (task?.issue && !open) lookAtAll('intake');
  });
}

import type { Failure } from '../domain/errors';
import { TEMPORAL_OPERATOR } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { oneLine } from '../domain/text';
import { iso } from '../domain/time';
import { upgradeWait } from '../domain/upgrades';
import {
  describeWait,
  KEEP_RESULT_MS,
  WAIT,
  type Wait,
  type WaitEnding,
  type WaitEvaluation,
} from '../domain/wait/wait';
import { failureOf, shortActivity } from './common/activities';
import { onCancelRequest } from './common/cancellation';
import { Publisher } from './common/publisher';
import { historyIsLong, onSignal, waitUntil } from './common/signals';

const KEPT_REQUESTS = 10;

/**
 * One wait: its deadline, what it holds, and its result until somebody has fetched that.
 * The daemon evaluates the conditions against its view, so an open wait costs nothing.
 * With `closedBy`, it is started only to release what it holds.
 */
export async function waitWorkflow(input: (Wait & { closedBy?: string }) | undefined): Promise<void> {
  if (!input) return;
  const { closedBy, ...record } = upgradeWait(input);
  const publisher = new Publisher<Wait>(
    () => record,
    ({ ending, host }) => ({ summary: oneLine(describeWait(record)), status: ending?.state ?? 'waiting', host }),
  );
  const received: { ending?: WaitEnding; fetched?: 'collected' | 'abandoned' } = {};
  const applyEvaluation = ({ matched, ending }: WaitEvaluation): void => {
    if (received.ending) return;
    record.matched = matched;
    if (ending) received.ending = ending;
    else publisher.publish();
  };
  const stop = (state: 'failed' | 'cancelled', failure: Failure): void =>
    applyEvaluation({ matched: record.matched, ending: { state, failure, at: iso(), cursor: record.since } });

  onSignal(WAIT.judged, applyEvaluation);
  onSignal<WaitEvaluation>(WAIT.collected, (evaluation) => {
    applyEvaluation(evaluation);
    received.fetched ??= 'collected';
  });
  const cancel = (why: string): void => {
    stop('cancelled', { kind: 'not_allowed', code: 'WAIT_CANCELLED', message: `The wait was cancelled: ${why}.` });
    received.fetched ??= 'abandoned';
  };
  onSignal(WAIT.cancelled, cancel);
  onCancelRequest(() => cancel(`${TEMPORAL_OPERATOR} asked for that`));
  if (closedBy) cancel(`${closedBy} ended it`);
  onSignal<string>(WAIT.attached, (request) => {
    record.requests = [...new Set([...record.requests, request])].slice(-KEPT_REQUESTS);
    publisher.publish();
  });
  onSignal<boolean>(WAIT.heartbeat, (heartbeat) => {
    record.heartbeat = heartbeat;
    publisher.publish();
  });

  if (record.holds === 'taking') {
    await shortActivity('take what the conditions need')
      .holdConditions(record)
      .catch((error) => stop('failed', failureOf(error)));
    record.holds = 'taken';
    if (!received.ending) publisher.publish();
  }

  const over = (): boolean => received.ending !== undefined;
  while (!over()) {
    // Each waiter that reattaches adds to the history.
    if (historyIsLong()) return publisher.continueAsNew(record);
    const alarm = record.alarms.find((at) => at > record.lastAlarmAt);
    const summary = alarm === record.alarms.at(-1) ? 'deadline' : 'timer';
    if (await waitUntil(() => over() || historyIsLong(), alarm, summary)) continue;
    record.lastAlarmAt = alarm as number;
    publisher.publish();
  }

  const release = async (kept: number[]): Promise<void> => {
    if (record.holds === 'nothing') return;
    // If this fails, the daemon frees what an ended workflow holds.
    await shortActivity('give back what is not needed')
      .releaseConditions(record, kept)
      .catch(() => {});
  };
  const kept = received.ending?.state === 'matched' ? record.matched.map(({ index }) => index) : [];
  await release(kept);
  setFields(record, { ending: received.ending, over: true });
  publisher.publish();

  const resultExpiry = Date.now() + (record.keepMs ?? KEEP_RESULT_MS);
  await waitUntil(() => received.fetched !== undefined, resultExpiry, 'the result, kept for its owner');
  // Nobody collected the match, so nobody else would release what it acquired.
  if (received.fetched === 'abandoned' && kept.length > 0) await release([]);
  publisher.publishEnd();
}

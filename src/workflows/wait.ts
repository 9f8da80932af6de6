import type { Failure } from '../domain/errors';
import { TEMPORAL_OPERATOR } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { oneLine } from '../domain/text';
import { iso } from '../domain/time';
import { upgradeWait } from '../domain/upgrades';
import { describeWait, type Judgement, KEEP_RESULT_MS, WAIT, type Wait, type WaitEnding } from '../domain/wait/wait';
import { failureOf, shortActivity } from './common/activities';
import { onCancelRequest } from './common/cancellation';
import { Publisher } from './common/publisher';
import { historyIsLong, onSignal, waitUntil } from './common/signals';

const KEPT_REQUESTS = 10;

/**
 * One wait: its deadline, what it holds, and its result until somebody has fetched that.
 * The daemon judges the conditions against its view, so an open wait costs nothing.
 * With `closedBy`, it is started only to give back what it holds.
 */
export async function waitWorkflow(input: (Wait & { closedBy?: string }) | undefined): Promise<void> {
  if (!input) return;
  const { closedBy, ...record } = upgradeWait(input);
  const publisher = new Publisher<Wait>(
    () => record,
    ({ ending, host }) => ({ summary: oneLine(describeWait(record)), status: ending?.state ?? 'waiting', host }),
  );
  const heard: { ending?: WaitEnding; fetched?: 'collected' | 'abandoned' } = {};
  const judged = ({ matched, ending }: Judgement): void => {
    if (heard.ending) return;
    record.matched = matched;
    if (ending) heard.ending = ending;
    else publisher.publish();
  };
  const stop = (state: 'failed' | 'cancelled', failure: Failure): void =>
    judged({ matched: record.matched, ending: { state, failure, at: iso(), cursor: record.since } });

  onSignal(WAIT.judged, judged);
  onSignal<Judgement>(WAIT.collected, (judgement) => {
    judged(judgement);
    heard.fetched ??= 'collected';
  });
  const cancel = (why: string): void => {
    stop('cancelled', { kind: 'not_allowed', code: 'WAIT_CANCELLED', message: `The wait was cancelled: ${why}.` });
    heard.fetched ??= 'abandoned';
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
    if (!heard.ending) publisher.publish();
  }

  const over = (): boolean => heard.ending !== undefined;
  while (!over()) {
    // Each waiter that comes back adds to the history.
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
  const kept = heard.ending?.state === 'matched' ? record.matched.map(({ index }) => index) : [];
  await release(kept);
  setFields(record, { ending: heard.ending, over: true });
  publisher.publish();

  const lapse = Date.now() + (record.keepMs ?? KEEP_RESULT_MS);
  await waitUntil(() => heard.fetched !== undefined, lapse, 'the result, kept for its owner');
  // Nobody learnt of the match, so nobody would give back what it won.
  if (heard.fetched === 'abandoned' && kept.length > 0) await release([]);
  publisher.publishEnd();
}

import { type RecordMemo, workflowIdOf } from '../../domain/records';
import { iso, MINUTE } from '../../domain/time';
import { every, type Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { PAGE_SIZE } from './loader';

const AFTER_START_MS = [1500, 10_000];
const LISTING_LAG_MS = 30_000;

/** Loads changes that no hint announced, such as one just before a crash, which Temporal lists a moment late. */
export const resync: Reactor = (engine) => {
  const { client, loader, view, pools, stopping } = engine;
  const readMissed = (query: string): void =>
    void retryUntilDone('read the latest workflows', stopping, async () => {
      const known = new Set(pools.ids().map((id) => workflowIdOf('pool', id)));
      for await (const { workflowId, memo, status } of client.workflow.list({ query, pageSize: PAGE_SIZE })) {
        const entry = view.byWorkflowId(workflowId);
        const listed = (memo?.record as RecordMemo | undefined)?.seq ?? 0;
        const ended = status.name !== 'RUNNING' && status.name !== 'CONTINUED_AS_NEW';
        const missed = !entry || entry.seq < listed || (entry.seq === listed && entry.open && ended);
        if (missed && !known.has(workflowId)) await loader.read(workflowId);
      }
    });
  const unlisted = `StartTime > '${iso(Math.max(0, loader.newestStart - LISTING_LAG_MS))}'`;
  for (const ms of AFTER_START_MS) setTimeout(readMissed, ms, unlisted).unref();
  every(engine, 5 * MINUTE, () =>
    readMissed(`CloseTime > '${iso(Date.now() - 10 * MINUTE)}' OR ExecutionStatus = 'Running'`),
  );
};

import { matches, WATCH_MATCHED, type WatchMatch, watchedPart, workflowIdOf } from '../../domain/records';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { keptRecord } from './kept-records';
import type { ViewChange } from './view';

/** Signals each workflow whose watch has matched. Watches are stored with the record, so a restart misses none. */
export const deliverWatches: Reactor = ({ view, workflows, stopping, host }) => {
  /** For each watcher, how to stop each of its watches. */
  const armed = new Map<string, Map<string, () => void>>();

  function rearm({ kind, id }: ViewChange): void {
    if (kind === 'pool') return;
    const watcher = workflowIdOf(kind, id);
    const entry = view.entry(kind, id);
    const isLocal = entry?.open && (!('host' in entry.value) || entry.value.host === host);
    const watches = isLocal ? entry.watches : [];
    const before = armed.get(watcher) ?? new Map<string, () => void>();
    const after = new Map<string, () => void>();

    for (const watch of watches) {
      const known = before.get(watch.id);
      before.delete(watch.id);
      const signalIfMatched = (): void => {
        const record = view.byWorkflowId(watch.target) ?? keptRecord(watch.target);
        const target = record && watchedPart(watch, record);
        if (!target || !matches(watch, target.seq, target.value)) return;
        stop();
        const match: WatchMatch = { watch: watch.id, seq: target.seq, value: target.value };
        void retryUntilDone(`wake ${watcher}`, stopping, () =>
          workflows.signalPaced(watcher, WATCH_MATCHED, match, stopping),
        );
      };
      const stop = known ?? view.on(watch.target, signalIfMatched);
      after.set(watch.id, stop);
      if (!known) signalIfMatched();
    }
    for (const stop of before.values()) stop();
    if (after.size > 0) armed.set(watcher, after);
    else armed.delete(watcher);
  }

  view.on('*', rearm);
  view.entries().forEach(rearm);
};

import { workflowIdOf } from '../../domain/records';
import type { Poller } from '../../domain/remote/poller';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import type { ViewChange } from '../view/view';
import { type Listener, listenersIn, listenersOf } from './listeners';

/** Keeps a poller running for as long as anything listens to it. A poller ends by itself. */
export const startPollers: Reactor = (engine) => {
  const { view, workflows, loader, stopping, host } = engine;
  const starting = new Set<string>();

  function ensurePoller({ poller: id, source }: Listener): void {
    if (starting.has(id) || view.entry('poller', id)?.open) return;
    starting.add(id);
    void retryUntilDone(`start the poller ${id}`, stopping, async () => {
      const record: Poller = { host, source, parts: {} };
      const afterSeq = view.entry('poller', id)?.seq ?? 0;
      if (await workflows.start('poller', id, record, { record, afterSeq })) return;
      await loader.read(workflowIdOf('poller', id));
      if (!view.entry('poller', id)?.open) throw new Error('it was just ending');
    }).finally(() => starting.delete(id));
  }

  function onChange({ kind, id }: ViewChange): void {
    if (kind === 'pool') return;
    (kind === 'poller' ? listenersOf(engine, id) : listenersIn(view.entry(kind, id), host)).forEach(ensurePoller);
  }

  view.on('*', onChange);
  view.entries().forEach(onChange);
};

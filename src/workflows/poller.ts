import type { Poller } from '../domain/remote/poller';
import { longActivity } from './common/activities';
import { Publisher } from './common/publisher';
import { historyIsLong } from './common/signals';

/** Reads one source for all of a host's tasks and waits. Only a change reaches its history; a quiet poll does not. */
export async function pollerWorkflow(state: Poller | undefined): Promise<void> {
  if (!state) return;
  let status = 'polling';
  const publisher = new Publisher<Poller & { status: string }>(
    () => ({ ...state, status }),
    ({ host, parts }) => ({ host, status, summary: `${status}: ${Object.keys(parts).length} watched` }),
  );
  for (;;) {
    publisher.publish();
    if (historyIsLong()) return publisher.continueAsNew(state);
    const known = Object.entries(state.parts).map(([target, { seq, digest }]) => [target, { seq, digest }]);
    const changes = await longActivity('poll until something changes').pollForNews(
      state.source,
      Object.fromEntries(known),
    );
    if (!changes) break;
    const kept = Object.entries(state.parts).filter(([target]) => changes.watched.includes(target));
    state.parts = Object.fromEntries(kept);
    for (const [target, polled] of Object.entries(changes.changed)) {
      state.parts[target] = { reading: state.parts[target]?.reading, ...polled };
    }
  }
  status = 'stopped';
  state.parts = {};
  publisher.publish();
}

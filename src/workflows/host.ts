import type { HostState } from '../domain/fleet/host';
import {
  advanceLiveness,
  HEARTBEAT_SIGNAL,
  type Heartbeat,
  type Host,
  type HostLiveness,
  type HostRequests,
  recordHeartbeat,
} from '../domain/fleet/host';
import { notAllowed } from '../domain/requests';
import { Publisher } from './common/publisher';
import { acceptRequests } from './common/requests';
import { handlersFinished, historyIsLong, onSignal, waitUntil } from './common/signals';

/** Tracks a host's heartbeats. It runs on the fleet's queue, so that other hosts can notice when they stop. */
export async function hostWorkflow(input: HostState | undefined): Promise<void> {
  if (!input) return;
  const liveness: HostLiveness & HostState = { heardAt: Date.now(), silentAt: 0, ...input };
  const record = liveness.host;
  const publisher = new Publisher<Host>(
    () => record,
    ({ name, state, draining }) => ({ status: state, host: name, summary: draining ? `${state}, draining` : state }),
  );

  onSignal<Heartbeat>(HEARTBEAT_SIGNAL, (heartbeat) => {
    recordHeartbeat(liveness, heartbeat, Date.now());
    publisher.publish();
  });
  acceptRequests<HostRequests>(liveness.verdicts, {
    drain({ draining }) {
      record.draining = draining;
      publisher.publish();
      return undefined;
    },
    forget() {
      if (record.state === 'live') return notAllowed(`${record.name} is live; run \`layby stop\` there first.`);
      record.state = 'forgotten';
      return undefined;
    },
  });

  while (record.state !== 'forgotten') {
    const next = advanceLiveness(liveness, Date.now());
    const { state, limits } = record;
    publisher.publish();
    if (historyIsLong()) {
      await handlersFinished();
      return publisher.continueAsNew(liveness);
    }
    const changed = (): boolean => record.state !== state || record.limits.silent_after !== limits.silent_after;
    await waitUntil(() => changed() || historyIsLong(), next, state === 'live' ? 'the next beat' : 'a lasting silence');
  }
  publisher.publish();
  await handlersFinished();
}

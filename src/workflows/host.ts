import { age, BEAT, type Beacon, type Beat, type Host, type HostRequests, hear } from '../domain/host';
import { notAllowed, type Verdict } from '../domain/requests';
import { Publisher } from './kit/publisher';
import { acceptRequests } from './kit/requests';
import { handlersFinished, historyIsLong, onSignal, waitUntil } from './kit/signals';

export interface HostState {
  host: Host;
  heardAt?: number;
  silentAt?: number;
  verdicts: Verdict[];
}

/** A host's beacon. It runs on the fleet's queue, so that the others can notice that this host has fallen silent. */
export async function hostWorkflow(input: HostState | undefined): Promise<void> {
  if (!input) return;
  const beacon: Beacon & HostState = { heardAt: Date.now(), silentAt: 0, ...input };
  const record = beacon.host;
  const publisher = new Publisher<Host>(
    () => record,
    ({ name, state, draining }) => ({ status: state, host: name, summary: draining ? `${state}, draining` : state }),
  );

  onSignal<Beat>(BEAT, (beat) => {
    hear(beacon, beat, Date.now());
    publisher.publish();
  });
  acceptRequests<HostRequests>(beacon.verdicts, {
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
    const next = age(beacon, Date.now());
    const { state, limits } = record;
    publisher.publish();
    if (historyIsLong()) {
      await handlersFinished();
      return publisher.continueAsNew(beacon);
    }
    const changed = (): boolean => record.state !== state || record.limits.silent_after !== limits.silent_after;
    await waitUntil(() => changed() || historyIsLong(), next, state === 'live' ? 'the next beat' : 'a lasting silence');
  }
  publisher.publish();
  await handlersFinished();
}

import type { TemporalSettings } from '../../config/cluster';
import { LaybyError } from '../../domain/errors';
import { ANY_HOST } from '../../domain/host';
import { FLEET } from '../../domain/pool-messages';
import { type HomeIdentity, settleHome } from '../../home/identity';
import { FLEET_QUEUE, hostQueue } from '../engine';
import { reactors } from '../reactors';
import { assemble, createWorker, type RunningEngine, runWorker } from '../start';
import { BeaconSender } from './beacon';
import { connectToCluster } from './connect';
import { endLostCommands } from './lost-locks';
import { dropMovedLeases } from './moved-leases';
import { openPorts } from './open-ports';
import { followPeers } from './peers';
import { Relay } from './relay';
import { openRelay } from './relay-run';

/** `startEngine` for one of several hosts. The key and the name are proven before a worker polls. */
export async function joinFleet(settings: TemporalSettings, home: HomeIdentity): Promise<RunningEngine> {
  if ([FLEET, ANY_HOST].includes(home.host.toLowerCase()))
    throw new LaybyError('invalid', `No host can be named "${home.host}"; set \`host\` in config.yaml.`);
  const link = await connectToCluster(settings);
  const { engine, stop } = assemble(link, home.host, FLEET_QUEUE);
  const beacon = new BeaconSender(engine, home.id);
  const relay = new Relay(engine);
  engine.fleet = {
    announce: () => beacon.announce(),
    farewell: () => beacon.farewell(),
    flush: () => relay.flush(),
    catchUp: () => relay.catchUp(),
    hint: (id, seq) => relay.hint(id, seq),
  };
  await beacon.claim();
  settleHome(home);
  await beacon.announce();

  const run = await openRelay(link);
  const workers = await Promise.all([
    createWorker(link, engine, hostQueue(home.host)),
    // A host that freezes takes a task with each open poll, and stalls it until it times out; so few are open.
    createWorker(link, engine, FLEET_QUEUE, { maxConcurrentWorkflowTaskPolls: 2, maxConcurrentActivityTaskPolls: 1 }),
  ]);
  const running = Promise.race([...workers.map(runWorker), beacon.keep()]);
  await Promise.race([running, engine.loader.load()]);
  void relay.follow(run);
  for (const reactor of [followPeers, endLostCommands, dropMovedLeases, openPorts, ...reactors]) reactor(engine);
  return { engine, running, stop };
}

import type { TemporalSettings } from '../config/cluster';
import { LaybyError } from '../domain/errors';
import { ANY_HOST, hostQueue } from '../domain/fleet/host';
import { FLEET } from '../domain/pool/messages';
import { FLEET_QUEUE } from '../engine/engine';
import { connectToCluster } from '../engine/fleet/connect';
import { HeartbeatSender } from '../engine/fleet/heartbeats';
import { endLostCommands } from '../engine/fleet/lost-locks';
import { dropMovedLeases } from '../engine/fleet/moved-leases';
import { openPorts } from '../engine/fleet/open-ports';
import { followPeers } from '../engine/fleet/peers';
import { Relay } from '../engine/fleet/relay';
import { openRelay } from '../engine/fleet/relay-run';
import { type HomeIdentity, saveHomeIdentity } from '../home/identity';
import { reactors } from './reactors';
import { createEngine, type RunningEngine } from './start-engine';
import { createWorker, runWorker } from './worker';

/** `startEngine` for a host in a fleet. The payload key and the host name are verified before a worker polls. */
export async function joinFleet(settings: TemporalSettings, home: HomeIdentity): Promise<RunningEngine> {
  if ([FLEET, ANY_HOST].includes(home.host.toLowerCase()))
    throw new LaybyError('invalid', `No host can be named "${home.host}"; set \`host\` in config.yaml.`);
  const link = await connectToCluster(settings);
  const { engine, stop } = createEngine(link, home.host, FLEET_QUEUE);
  const heartbeats = new HeartbeatSender(engine, home.id);
  const relay = new Relay(engine);
  engine.fleet = {
    announce: () => heartbeats.announce(),
    sendLastHeartbeat: () => heartbeats.sendLastHeartbeat(),
    flush: () => relay.flush(),
    catchUp: () => relay.catchUp(),
    hint: (id, seq) => relay.hint(id, seq),
  };
  await heartbeats.claim();
  saveHomeIdentity(home);
  await heartbeats.announce();

  const run = await openRelay(link);
  const workers = await Promise.all([
    createWorker(link, engine, hostQueue(home.host), { heartbeatMs: settings.heartbeat }),
    // Each open poll of a frozen host takes a task and stalls it until it times out, so keep few polls open.
    createWorker(link, engine, FLEET_QUEUE, { maxConcurrentWorkflowTaskPolls: 2, maxConcurrentActivityTaskPolls: 1 }),
  ]);
  const running = Promise.race([...workers.map(runWorker), heartbeats.run()]);
  await Promise.race([running, engine.loader.load()]);
  void relay.follow(run);
  for (const reactor of [followPeers, endLostCommands, dropMovedLeases, openPorts, ...reactors]) reactor(engine);
  return { engine, running, stop };
}

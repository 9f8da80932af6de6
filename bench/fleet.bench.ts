import { NativeConnection } from '@temporalio/worker';
import { call } from '../src/client/call';
import { createEngine } from '../src/daemon/start-engine';
import { type Engine, FLEET_QUEUE } from '../src/engine/engine';
import { Relay } from '../src/engine/fleet/relay';
import { openRelay } from '../src/engine/fleet/relay-run';
import { installRuntime, wrapConnection } from '../src/engine/temporal/connection';
import { payloadKey } from '../src/home/identity';
import { Fleet, type Host } from '../test/support/fleet';
import { until, World } from '../test/support/world';
import { elapsed, median, type Report, sample } from './measure';
import { handOver } from './turns';

const [HOSTS, PLACES, TIMED, WIDE] = [20, 2000, 150, 20];

const pools = (capacity: number): object => ({
  pools: { turn: { scope: 'fleet' }, alone: { scope: 'fleet' }, crowd: { scope: 'fleet', capacity } },
});

/** Real commands that take turns, each asking the next of these daemons. */
function commandsOn(worlds: [World, ...World[]]): Promise<number> {
  const [first] = worlds;
  let count = 0;
  const home = (): string => `LAYBY_HOME=${worlds[count++ % worlds.length]?.home}`;
  const waiting = async (): Promise<number> =>
    (await call('lock list', {}, { env: first.env })).locks.find(({ name }) => name === 'turn')?.queue_length ?? 0;
  const argv = (script: string): string[] => ['env', home(), 'layby', 'lock', 'run', 'turn', '--', script];
  return sample(3, () => handOver(first, { argv, waiting }));
}

/** A daemon's connection, copy of the pools and relay, with no worker and no socket. */
async function simulate(fleet: Fleet, name: string): Promise<ReturnType<typeof createEngine>> {
  const { address, namespace, key_file } = fleet.settings();
  const link = wrapConnection(await NativeConnection.connect({ address }), address, namespace, payloadKey(key_file));
  const host = createEngine(link, name, FLEET_QUEUE);
  void new Relay(host.engine).follow(await openRelay(link));
  return host;
}

/** Lines up `PLACES` tickets of these hosts. Each is given back as soon as its own host sees the grant. */
async function crowd(
  hosts: Engine[],
  name: string,
  widen?: () => void,
): Promise<Record<'gap' | 'doubles' | 'grants' | 'joins', number>> {
  const pool = `fleet/${name}`;
  const [first] = hosts as [Engine];
  const join = (engine: Engine, id: string): Promise<unknown> =>
    engine.pools.apply(pool, {
      do: 'join',
      ticket: { id, kind: 'acquire', owner: id, host: engine.host, units: 1, priority: 'normal' },
    });
  await join(first, 'gate');
  const joining = await elapsed(async () => {
    for (let round = 0; round < PLACES / HOSTS; round++)
      await Promise.all(
        Array.from({ length: HOSTS }, (_, n) => join(hosts[n % hosts.length] as Engine, `${round}-${n}`)),
      );
  });

  const [served, inside, gaps] = [new Set<string>(), new Set<number>(), [] as number[]];
  let [doubles, freedAt, widenedAt] = [0, 0, 0];
  const stops = hosts.map((engine) =>
    engine.view.on(`pool/${pool}`, () => {
      for (const { id, host, standing } of engine.pools.line(pool).holders.values()) {
        if (host !== engine.host || id === 'gate' || served.has(id) || standing.state !== 'granted') continue;
        if (inside.has(standing.lane) || standing.lane > (served.size < TIMED ? 1 : WIDE)) doubles++;
        inside.add(standing.lane);
        if (served.add(id).size <= TIMED) gaps.push(performance.now() - freedAt);
        if (served.size === TIMED) {
          if (!widen) return;
          widen();
          widenedAt = performance.now();
        }
        // It works for a moment, during which a second grant of its lane would be seen.
        setTimeout(
          () => {
            inside.delete(standing.lane);
            freedAt = performance.now();
            void engine.pools.apply(pool, { do: 'leave', id, why: 'released' });
          },
          served.size < TIMED ? 100 : 5,
        );
      }
    }),
  );
  freedAt = performance.now();
  await first.pools.apply(pool, { do: 'leave', id: 'gate', why: 'released' });
  await until(() => served.size >= (widen ? PLACES : TIMED), 'every place to be served', 900_000);
  const grants = ((PLACES - TIMED) / (performance.now() - widenedAt)) * 1000;
  for (const stop of stops) stop();
  return { gap: median(gaps), doubles, grants, joins: (PLACES / joining) * 1000 };
}

export default async function fleetBench(report: Report): Promise<void> {
  const [single, fleet] = [new World(), new Fleet()];
  const simulated: ReturnType<typeof createEngine>[] = [];
  const home = process.env.LAYBY_HOME;
  try {
    await single.ok(['start']);
    const embedded = await commandsOn([single]);
    report({ what: 'hand-over, one host', value: embedded, unit: 'ms' });
    await single.ok(['stop']);

    await fleet.start();
    const real = ['a', 'b', 'c'].map((name) => fleet.host(name, pools(1))) as [Host, Host, Host];
    for (const host of real) await host.ok(['start']);
    const across = await commandsOn(real);
    report({
      what: 'hand-over among three daemons',
      value: across,
      unit: 'ms',
      target: 2 * embedded,
      note: '2 × one host',
    });

    // One daemon stays, as the pool's worker. The simulated hosts read its config.yaml.
    const [worker, ...others] = real;
    for (const host of others) await host.ok(['stop']);
    for (const name of ['b', 'c']) await worker.sees(name, 'silent').then(() => worker.ok(['host', 'forget', name]));
    process.env.LAYBY_HOME = worker.home;
    installRuntime();
    const engines = (): Engine[] => simulated.map(({ engine }) => engine);
    simulated.push(await simulate(fleet, 'host-0'));
    const alone = await crowd(engines(), 'alone');
    report({ what: `grant to grant, 1 simulated host, ${PLACES} places`, value: alone.gap, unit: 'ms' });

    while (simulated.length < HOSTS) simulated.push(await simulate(fleet, `host-${simulated.length}`));
    const { gap, doubles, grants, joins } = await crowd(engines(), 'crowd', () => worker.amend(pools(WIDE)));
    const among = `${HOSTS} simulated hosts, ${PLACES} places`;
    report({ what: `grant to grant, ${among}`, value: gap, unit: 'ms', target: 2 * alone.gap, note: '2 × one host' });
    report({ what: `double grants, ${among}`, value: doubles, unit: '', target: 0 });
    report({ what: `joins, ${among}`, value: joins, unit: 'a second' });
    report({
      what: `grants at capacity ${WIDE}, ${among}`,
      value: grants,
      unit: 'a second',
      note: "one pool's ceiling",
    });
  } finally {
    for (const { stop } of simulated) stop();
    if (home === undefined) delete process.env.LAYBY_HOME;
    else process.env.LAYBY_HOME = home;
    await Promise.all([single.close(), fleet.close()]);
  }
}

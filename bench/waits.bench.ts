import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../src/client/call';
import { waiting } from '../test/support/waits';
import { World } from '../test/support/world';
import { reportIdleCost } from './idle-cost';
import { elapsed, nodeStart, type Report, sample } from './measure';

const OPEN_WAITS = 1000;

export default async function waits(report: Report): Promise<void> {
  const world = new World();
  const how = { env: world.env, cwd: world.repo };
  const leave = new AbortController();
  setMaxListeners(OPEN_WAITS, leave.signal);
  const wake = (emit: () => Promise<unknown>): Promise<number> =>
    sample(15, async () => {
      const { done } = await waiting(world, ['event:type=ping']);
      await sleep(200);
      return elapsed(() => Promise.all([done, emit()]));
    });
  const byCall = (): Promise<unknown> => call('emit', { type: 'ping' }, how);

  try {
    const { daemon, temporal } = await world.ok(['start']);
    await byCall();
    const target = 2 * (await nodeStart());
    const note = '2 × node -e 0';
    report({ what: "emit to the waiter's exit", value: await wake(byCall), unit: 'ms', target, note });
    report({
      what: "the start of `layby emit` to the waiter's exit",
      value: await wake(() => world.ok(['emit', 'ping'])),
      unit: 'ms',
      note: "includes the emitter's own start",
    });

    for (let index = 0; index < OPEN_WAITS; index++) {
      await new Promise((onProgress, reject) => {
        const options = { ...how, deadline: Number.POSITIVE_INFINITY, signal: leave.signal, onProgress };
        call('wait', { conditions: [`event:type=idle-${index}`] }, options).catch(reject);
      });
    }
    await reportIdleCost(report, `${OPEN_WAITS} open waits, each with a waiter`, [daemon.pid, temporal.pid]);
    report({ what: "emit to the waiter's exit beside those", value: await wake(byCall), unit: 'ms', target, note });
  } finally {
    leave.abort();
    await world.close();
  }
}

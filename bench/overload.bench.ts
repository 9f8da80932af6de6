// A crowd of tasks wakes while builds leave layby a small share of the machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../src/client/call';
import { DAY, iso, SECOND } from '../src/domain/time';
import { answer } from '../test/support/agents';
import { until, World } from '../test/support/world';
import { elapsed, type Report } from './measure';

const TASKS = 1000;
const SHARE = 0.07;
const PERIOD_MS = 200;
const STARVED_MS = 180 * SECOND;
const FREE_MS = 30 * SECOND;

/** Lets the processes run for only `SHARE` of the time, until `work` has ended. */
async function starving<T>(pids: number[], work: Promise<T>): Promise<T> {
  let over = false;
  const ending = work.finally(() => {
    over = true;
  });
  while (!over) {
    for (const pid of pids) process.kill(pid, 'SIGSTOP');
    await sleep(PERIOD_MS * (1 - SHARE));
    for (const pid of pids) process.kill(pid, 'SIGCONT');
    await sleep(PERIOD_MS * SHARE);
  }
  return ending;
}

export default async function overload(report: Report): Promise<void> {
  const world = new World();
  const how = { env: world.env, cwd: world.repo };
  const cap = answer({ stop: 'usage_capped', until: iso(Date.now() + DAY) });
  const approval = answer({ verdict: 'approved', summary: '', findings: [] });
  world.configure({
    pools: { agents: { capacity: 2 } },
    profiles: {
      dev: world.agent('dev', `if [ -e "$WORLD/open" ]; then echo x >x; else ${cap}; fi`),
      ok: world.agent('ok', `echo $LAYBY_TASK >>"$WORLD/reviewed"; ${approval}`),
    },
  });
  const reviewedIn = async (ms: number): Promise<number> => {
    const before = world.lines('reviewed').length;
    await sleep(ms);
    return world.lines('reviewed').length - before;
  };
  try {
    const { daemon, temporal } = await world.ok(['start']);
    const pids = [daemon.pid, temporal.pid];
    const ids: string[] = [];
    for (let n = 0; n < TASKS; n++)
      ids.push((await call('task add', { title: 'Bench', developer: 'dev', reviewer: 'ok' }, how)).task_id);
    await until(async () =>
      (await call('status', {}, how)).tasks.every((task) => task.waiting?.reason === 'usage_cap'),
    );
    world.write('open', '');
    await world.ok(['account', 'clear', 'dev']);

    const starved = await starving(pids, reviewedIn(STARVED_MS));
    const locking = await starving(
      pids,
      elapsed(() => world.ok(['lock', 'run', 'bench', '--', 'true'])),
    );
    const cancelling = await starving(
      pids,
      elapsed(() => world.ok(['task', 'cancel', ids.at(-1) as string])),
    );
    const proportional = ((await reviewedIn(FREE_MS)) / FREE_MS) * STARVED_MS * SHARE;
    const note = `${starved} tasks reviewed, where ${proportional.toFixed(0)} would be proportional`;
    report({
      what: 'shortfall from the proportional rate',
      value: 100 - (100 * starved) / proportional,
      unit: '%',
      target: 20,
      note,
    });
    report({ what: 'lock run meanwhile', value: locking, unit: 'ms' });
    report({ what: 'task cancel meanwhile', value: cancelling, unit: 'ms', target: 10 * SECOND });
  } finally {
    await world.close();
  }
}

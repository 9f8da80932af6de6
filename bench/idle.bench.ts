// What daemon and server cost while tasks wait on a cap.
import { call } from '../src/client/call';
import { DAY, iso } from '../src/domain/time';
import { answer } from '../test/support/agents';
import { until, World } from '../test/support/world';
import { reportIdleCost } from './idle-cost';
import type { Report } from './measure';

const TASKS = 100;

export default async function idle(report: Report): Promise<void> {
  const world = new World();
  const how = { env: world.env, cwd: world.repo };
  world.configure({
    pools: { agents: { capacity: 4 } },
    profiles: { capped: world.agent('capped', answer({ stop: 'usage_capped', until: iso(Date.now() + DAY) })) },
  });
  try {
    const { daemon, temporal } = await world.ok(['start']);
    for (let n = 0; n < TASKS; n++)
      await call('task add', { title: 'Bench', developer: 'capped', reviewer: 'capped' }, how);
    await until(async () =>
      (await call('status', {}, how)).tasks.every(({ waiting }) => waiting?.reason === 'usage_cap'),
    );
    await reportIdleCost(report, `${TASKS} tasks waiting on a cap`, [daemon.pid, temporal.pid], 450);
  } finally {
    await world.close();
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { inboxOf, isFinished, taskRow } from '../../domain/task/task';
import { iso } from '../../domain/time';
import { accountAsShown } from '../../engine/accounts/accounts';
import { openLeases } from '../../engine/leases/leases';
import { failingOrders } from '../../engine/orders/orders';
import { booksOf } from '../../engine/quota/situation';
import { dailyBudgets } from '../../engine/quota/spend';
import { taskAsShown } from '../../engine/tasks/as-shown';
import { currentPause } from '../../home/pause';
import type { statusOperations } from '../../operations/status';
import { BUILD } from '../../system/build';
import { inHome } from '../../system/paths';
import type { Handlers } from '../context';
import { reportHosts } from '../fleet/reports';
import { countUnlanded } from '../landing/review';
import { reportPools } from '../pools/reports';
import { leaseRow } from '../stacks/receipts';

/** The minimum time between two status updates. */
const THROTTLE_MS = 200;
const REFRESH_MS = 10_000;

export const statusHandlers: Handlers<typeof statusOperations> = {
  async status(_input, context) {
    const { daemon, engine } = context;
    const to_review = await countUnlanded(context);
    const tasks = engine.view.list('task');
    const open = tasks.filter((task) => !isFinished(task)).sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
    return {
      running: true,
      home: inHome(),
      host: engine.host,
      daemon: { pid: process.pid, started_at: iso(daemon.startedAt), build: BUILD },
      temporal: { pid: daemon.server?.pid, address: engine.address, namespace: engine.namespace },
      health: daemon.health.report(),
      hosts: engine.fleet && reportHosts(engine),
      pools: reportPools(context, 10),
      leases: openLeases(engine).map((lease) => leaseRow(context, lease)),
      tasks: open.map((task) => taskRow(taskAsShown(engine, task))),
      finished_tasks: tasks.length - open.length,
      to_review,
      accounts: engine.view
        .list('account')
        .map(({ series, ...account }) => accountAsShown(account))
        .filter(({ state, windows }) => state === 'capped' || windows?.length),
      pause: currentPause() ?? null,
      today: dailyBudgets(booksOf(engine)).map(({ unit, limit, spent }) => ({ unit, limit, spent })),
      failing: failingOrders(engine),
      inbox: inboxOf(open, engine.view.list('question')),
    };
  },

  async 'status watch'(_input, context) {
    const { engine, signal, progress } = context;
    let changed = false;
    const stop = engine.view.on('*', () => {
      changed = true;
    });
    try {
      for (;;) {
        changed = false;
        progress({ status: await statusHandlers.status({}, { ...context, config: lastValidConfig() }) });
        await sleep(THROTTLE_MS, undefined, { signal });
        // Some things change with time alone, such as a host that falls silent or layby's health.
        await engine.view.until(['*'], () => changed || undefined, { signal, deadline: Date.now() + REFRESH_MS });
      }
    } finally {
      stop();
    }
  },

  health: (_input, { daemon }) => daemon.health.checkNow(),
};

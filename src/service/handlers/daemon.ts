import { inboxOf, isFinished, rowOf } from '../../domain/task';
import { iso } from '../../domain/time';
import { taskAsShown } from '../../engine/capped-tasks';
import { openLeases } from '../../engine/leases';
import { BUILD } from '../../home/build';
import { inHome } from '../../home/paths';
import type { daemonOperations } from '../../operations/daemon';
import type { Handlers } from '../context';
import { reportHosts } from '../fleet/reports';
import { reportPools } from '../pool-reports';
import { leaseRow } from '../stacks/receipts';

export const daemonHandlers: Handlers<typeof daemonOperations> = {
  async status(_input, context) {
    const { daemon, engine } = context;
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
      tasks: open.map((task) => rowOf(taskAsShown(engine.view, task))),
      finished_tasks: tasks.length - open.length,
      accounts: engine.view.list('account').filter(({ state }) => state === 'capped'),
      inbox: inboxOf(open, engine.view.list('question')),
    };
  },

  health: (_input, { daemon }) => daemon.health.checkNow(),
};

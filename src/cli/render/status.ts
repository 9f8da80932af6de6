import { describeProblem, describeRestarts, type Health } from '../../domain/health';
import type { PoolReport } from '../../domain/pool/report';
import type { TaskRow } from '../../domain/task/task';
import { oneLine } from '../../domain/text';
import type { Output } from '../../operations';
import { indent, next, paint, table } from '../terminal';
import { accountRows } from './accounts';
import { renderHosts } from './hosts';
import { renderFailingOrders } from './orders';
import { renderPools } from './pools';
import { describeDay, describePause } from './quota';
import { renderToReview } from './review';
import { renderLeases } from './stacks';
import { renderInboxItem, renderTaskRows } from './tasks';

export type Status = Output<'status'> | { running: false; home: string };

const MAX_ROWS = { inbox: 4, tasks: 8, leases: 5, hosts: 5, pools: 6, places: 2 };

/** The first few of a list, and the command that shows the rest. */
function renderFirst<T>(items: T[], max: number, render: (some: T[]) => string, command: string): string {
  if (items.length === 0) return '';
  const rest = items.length > max ? paint('dim', `\n… and ${items.length - max} more: ${command}`) : '';
  return render(items.slice(0, max)) + rest;
}

const isInUse = ({ used, queue_length }: PoolReport): boolean => used + queue_length > 0;

function renderBusyAndFree(pools: PoolReport[]): string {
  const busy = pools.filter(isInUse).map((pool) => ({ ...pool, queue: pool.queue.slice(0, MAX_ROWS.places) }));
  const free = pools.filter((pool) => !isInUse(pool)).map(({ name, capacity }) => `${name} (${capacity})`);
  return [
    renderFirst(busy, MAX_ROWS.pools, renderPools, 'layby lock list'),
    free.length > 0 && paint('dim', `Free: ${free.join(', ')}`),
  ]
    .filter(Boolean)
    .join('\n');
}

function renderHealth({ problems, restarts }: Health): string {
  const lines = [...problems.map((problem) => paint('red', describeProblem(problem))), describeRestarts(restarts)];
  return [...lines, problems.length > 0 && next('layby doctor')].filter(Boolean).join('\n');
}

/** Shows what needs a person first, then what is under way. Empty sections are left out. */
export function renderStatus(status: Status): string {
  if (!status.running) return `layby is not running.\n${next('layby start')}`;
  const { host, daemon, inbox, tasks, finished_tasks, accounts, leases, pools, hosts = [], pause, today = [] } = status;
  const section = (title: string, body: string): string => (body ? `${paint('bold', title)}\n${indent(body)}` : '');
  const working = tasks.filter(({ action, waiting }) => !action && !waiting);
  const waiting = tasks.filter(({ action, waiting }) => !action && waiting);
  const moving: TaskRow[] = [...working, ...waiting];
  const counts = `${working.length} working, ${waiting.length} waiting, ${finished_tasks} finished`;
  const failedFirst = leases.toSorted((a, b) => Number(b.state === 'reap_failed') - Number(a.state === 'reap_failed'));
  const silentFirst = hosts.toSorted((a, b) => Number(b.state === 'silent') - Number(a.state === 'silent'));
  // The daemon of an earlier layby reports no health.
  const { health = { ok: true, problems: [], restarts: [] } } = status;
  const verdict = !health.ok
    ? ' It is unwell.'
    : status.failing?.length || inbox.length > 0 || status.to_review > 0
      ? ''
      : ' Nothing needs you.';
  return [
    `layby is running on ${host} (pid ${daemon.pid}).${verdict}`,
    pause ? `${paint('yellow', describePause(pause))}\n${next('layby unpause')}` : '',
    section('Health', renderHealth(health)),
    section('Schedules and intakes', renderFailingOrders(status.failing)),
    section(
      'Needs you',
      renderFirst(
        inbox,
        MAX_ROWS.inbox,
        (some) => some.map((item) => renderInboxItem(item, oneLine(item.reason, 110), inbox)).join('\n'),
        'layby inbox',
      ),
    ),
    renderToReview(status.to_review),
    section(
      `Tasks: ${counts}`,
      renderFirst(moving, MAX_ROWS.tasks, renderTaskRows, 'layby task list') || next('layby task add "…"'),
    ),
    section('Accounts', table(accounts.flatMap((account) => accountRows(account, account.name)))),
    section('Spent today', describeDay(today)),
    section('Stacks', renderFirst(failedFirst, MAX_ROWS.leases, renderLeases, 'layby stack list')),
    section('Hosts', renderFirst(silentFirst, MAX_ROWS.hosts, renderHosts, 'layby host list')),
    section('Pools', renderBusyAndFree(pools)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

import { describeProblem, describeRestarts, type Health } from '../../domain/health';
import type { PoolReport } from '../../domain/pool/report';
import type { TaskRow } from '../../domain/task/task';
import { oneLine } from '../../domain/text';
import type { Output } from '../../operations';
import { indent, next, paint, table } from '../terminal';
import { accountState } from './accounts';
import { renderHosts } from './hosts';
import { renderPools } from './pools';
import { renderLeases } from './stacks';
import { renderAsked, renderTaskRows } from './tasks';

export type Status = Output<'status'> | { running: false; home: string };

const MOST = { inbox: 4, tasks: 8, leases: 5, hosts: 5, pools: 6, places: 2 };

/** The first few of a list, and the command that shows the rest. */
function few<T>(items: T[], most: number, render: (some: T[]) => string, command: string): string {
  if (items.length === 0) return '';
  const rest = items.length > most ? paint('dim', `\n… and ${items.length - most} more: ${command}`) : '';
  return render(items.slice(0, most)) + rest;
}

const isInUse = ({ used, queue_length }: PoolReport): boolean => used + queue_length > 0;

function renderBusyAndFree(pools: PoolReport[]): string {
  const busy = pools.filter(isInUse).map((pool) => ({ ...pool, queue: pool.queue.slice(0, MOST.places) }));
  const free = pools.filter((pool) => !isInUse(pool)).map(({ name, capacity }) => `${name} (${capacity})`);
  return [
    few(busy, MOST.pools, renderPools, 'layby lock list'),
    free.length > 0 && paint('dim', `Free: ${free.join(', ')}`),
  ]
    .filter(Boolean)
    .join('\n');
}

function renderHealth({ problems, restarts }: Health): string {
  const lines = [...problems.map((problem) => paint('red', describeProblem(problem))), describeRestarts(restarts)];
  return [...lines, problems.length > 0 && next('layby doctor')].filter(Boolean).join('\n');
}

/** What needs a person first, then what is under way, and nothing that is empty. */
export function renderStatus(status: Status): string {
  if (!status.running) return `layby is not running.\n${next('layby start')}`;
  const { host, daemon, inbox, tasks, finished_tasks, accounts, leases, pools, hosts = [] } = status;
  const section = (title: string, body: string): string => (body ? `${paint('bold', title)}\n${indent(body)}` : '');
  const working = tasks.filter(({ action, waiting }) => !action && !waiting);
  const waiting = tasks.filter(({ action, waiting }) => !action && waiting);
  const moving: TaskRow[] = [...working, ...waiting];
  const counts = `${working.length} working, ${waiting.length} waiting, ${finished_tasks} finished`;
  const failedFirst = leases.toSorted((a, b) => Number(b.state === 'reap_failed') - Number(a.state === 'reap_failed'));
  const silentFirst = hosts.toSorted((a, b) => Number(b.state === 'silent') - Number(a.state === 'silent'));
  // The daemon of an earlier layby reports no health.
  const { health = { ok: true, problems: [], restarts: [] } } = status;
  const verdict = !health.ok ? ' It is unwell.' : inbox.length > 0 ? '' : ' Nothing needs you.';
  return [
    `layby is running on ${host} (pid ${daemon.pid}).${verdict}`,
    section('Health', renderHealth(health)),
    section(
      'Needs you',
      few(
        inbox,
        MOST.inbox,
        (some) => some.map((item) => renderAsked(item, oneLine(item.reason, 110))).join('\n'),
        'layby inbox',
      ),
    ),
    section(
      `Tasks: ${counts}`,
      few(moving, MOST.tasks, renderTaskRows, 'layby task list') || next('layby task add "…"'),
    ),
    section('Accounts', table(accounts.map((account) => [account.name, accountState(account)]))),
    section('Stacks', few(failedFirst, MOST.leases, renderLeases, 'layby stack list')),
    section('Hosts', few(silentFirst, MOST.hosts, renderHosts, 'layby host list')),
    section('Pools', renderBusyAndFree(pools)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

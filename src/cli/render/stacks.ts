import { describeLease, leaseName } from '../../domain/lease/describe';
import { stackUpCommand } from '../../domain/next-commands';
import { oneLine, shellQuote } from '../../domain/text';
import type { LeaseRow, StackReceipt } from '../../operations/stacks';
import { indent, next, paint, table } from '../terminal';

const COLOURS = { active: 'green', reap_failed: 'red', reaped: 'dim' } as const;

const stateOf = ({ state }: LeaseRow): string =>
  state in COLOURS ? paint(COLOURS[state as keyof typeof COLOURS], state) : state;

export function renderLeases(leases: LeaseRow[]): string {
  const hosts = new Set(leases.flatMap(({ host, origin = host }) => [host, origin])).size > 1;
  const rows = leases.map((lease) => [
    lease.lease_id,
    hosts ? `${lease.host}:${leaseName(lease)}` : leaseName(lease),
    stateOf(lease),
    [lease.task ? `task ${lease.task}` : oneLine(lease.owner), describeLease(lease)].filter(Boolean).join(' · '),
  ]);
  return table(rows, ['LEASE', 'STACK', 'STATE', 'FOR']);
}

function nextStep(lease: LeaseRow): string | undefined {
  const { lease_id, state, queue_hold, used_by } = lease;
  if (state === 'reap_failed') return `layby stack done ${lease_id} --reap`;
  if (queue_hold?.held) return `layby stack resume ${lease_id}`;
  if (state === 'queued') return stackUpCommand(lease);
  return state === 'active' && used_by.includes('up') ? `layby stack done ${lease_id}` : undefined;
}

/** Warnings for a stack that was not rebuilt because it is in use. */
export function warningsOf({ lease_id, outdated, unhealthy }: StackReceipt): string[] {
  const faults = [
    outdated && 'was made from an older definition',
    unhealthy && `is not healthy (${oneLine(unhealthy)})`,
  ];
  return faults.flatMap((fault) =>
    fault ? paint('yellow', `This stack ${fault}. To rebuild it, first run: layby stack done ${lease_id}`) : [],
  );
}

export function renderLease(receipt: StackReceipt, more: string[] = []): string {
  const { lease_id, state, connection = {}, expires_at, ended, ready_at, log } = receipt;
  const detail = describeLease(receipt);
  const step = nextStep(receipt);
  return [
    `${paint('bold', leaseName(receipt))} is ${stateOf(receipt)} ${receipt.origin && receipt.origin !== receipt.host ? `on ${receipt.host} ` : ''}(lease ${lease_id})${detail && `: ${detail}`}.`,
    state !== 'idle' &&
      indent(
        Object.entries(connection)
          .map(([name, value]) => `${name}=${shellQuote(value)}`)
          .join('\n'),
      ),
    ...more,
    ended && !ready_at && log && `Its log: ${log}`,
    state === 'active' && expires_at && `\`layby stack touch ${lease_id}\` keeps it longer.`,
    ...warningsOf(receipt),
    step && next(step),
  ]
    .filter(Boolean)
    .join('\n');
}

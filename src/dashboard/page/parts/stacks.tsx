import type { JSX } from 'preact';
import { describeLease, leaseName } from '../../../domain/lease/describe';
import type { LeaseStatus } from '../../../domain/lease/lease';
import type { LeaseRow } from '../../../operations/stacks';
import { call } from '../api';
import { useQuery } from '../hooks';
import { label, type Tone } from '../words';
import { ActionButton, Badge, Empty, Section, Since, Table } from './basics';
import { Owner } from './pool-parts';

const TONES: Record<LeaseStatus, Tone> = {
  queued: 'waiting',
  provisioning: 'working',
  active: 'done',
  idle: 'closed',
  reaping: 'working',
  reaped: 'closed',
  reap_failed: 'retrying',
};

export const useLeases = (): LeaseRow[] | undefined => useQuery('stack list', {}, ['lease', 'pool']).data?.leases;

function Row({ lease }: { lease: LeaseRow }): JSX.Element {
  const { lease_id: id, state, since, ports, queue_hold } = lease;
  const [verb, confirm] =
    state === 'reap_failed'
      ? ['Try again']
      : state === 'queued'
        ? ['Give up', 'Its place?']
        : ['Tear down', 'And its data?'];
  const details = [describeLease(lease), ...Object.entries(ports).map(([name, port]) => `${name} ${port}`)];
  return (
    <tr>
      <td>
        <Badge tone={TONES[state]}>{label(state)}</Badge>
      </td>
      <td>
        <strong>{leaseName(lease)}</strong> for <Owner of={lease} />
        <p class="muted">
          <code>{id}</code> · {details.filter(Boolean).join(' · ')}
        </p>
      </td>
      <td>
        <Since time={since} />
      </td>
      <td>
        {queue_hold?.held && <ActionButton does={() => call('stack resume', { id })}>Resume</ActionButton>}
        <ActionButton does={() => call('stack cancel', { id })} confirm={confirm}>
          {verb}
        </ActionButton>
      </td>
    </tr>
  );
}

export const StackTable = ({ leases }: { leases: LeaseRow[] }): JSX.Element => (
  <div class="card">
    <Table head={['State', 'Stack', 'For', '']}>
      {leases.map((lease) => (
        <Row key={lease.lease_id} lease={lease} />
      ))}
    </Table>
  </div>
);

export function Stacks(): JSX.Element | null {
  const leases = useLeases();
  if (!leases) return null;
  return (
    <Section title="Stacks" count={leases.length || undefined}>
      {leases.length > 0 ? (
        <StackTable leases={leases} />
      ) : (
        <Empty title="No stack is up" command="layby stack up">
          Describe one in layby.yaml, then type in its repository:
        </Empty>
      )}
    </Section>
  );
}

import type { JSX } from 'preact';
import type { HostReport } from '../../../domain/fleet/host';
import { localTime } from '../../../domain/time';
import { call } from '../api';
import { useQuery } from '../hooks';
import { label, pluralize, type Tone } from '../words';
import { ActionButton, Badge, Section, Table } from './basics';

const TONES: Record<HostReport['state'], Tone> = {
  live: 'done',
  draining: 'waiting',
  silent: 'retrying',
  forgotten: 'closed',
};

/** Empty if this is the only host. */
function useFleet(): HostReport[] {
  const hosts = useQuery('host list', {}, ['host', 'task']).data?.hosts.filter(({ state }) => state !== 'forgotten');
  return hosts && hosts.length > 1 ? hosts : [];
}

const State = ({ host }: { host: HostReport }): JSX.Element => (
  <Badge tone={TONES[host.state]}>{label(host.state)}</Badge>
);

export function HostList(): JSX.Element | null {
  const hosts = useFleet();
  if (hosts.length === 0) return null;
  return (
    <Section title="Hosts">
      <div class="card list">
        {hosts.map((host) => (
          <div key={host.name} class="gauge">
            <p>
              <a href="#/pools">{host.name}</a> <State host={host} />
            </p>
          </div>
        ))}
      </div>
    </Section>
  );
}

export function Hosts(): JSX.Element | null {
  const hosts = useFleet();
  if (hosts.length === 0) return null;
  return (
    <Section title="Hosts" count={hosts.length}>
      <div class="card">
        <Table head={['State', 'Host', 'Open', '']}>
          {hosts.map((host) => (
            <tr key={host.name}>
              <td>
                <State host={host} />
              </td>
              <td>
                {host.name}
                <span class="muted">
                  {host.self && ' · this one'}
                  {host.stale_since && ` · last heard ${localTime(host.stale_since)}`}
                  {host.locks_expire_at && ` · its locks expire ${localTime(host.locks_expire_at)}`}
                </span>
              </td>
              <td>{pluralize(host.open_tasks, 'task')}</td>
              <td>
                <ActionButton does={() => call('host drain', { name: host.name, undo: host.draining })}>
                  {host.draining ? 'Take work again' : 'Drain'}
                </ActionButton>
              </td>
            </tr>
          ))}
        </Table>
      </div>
    </Section>
  );
}

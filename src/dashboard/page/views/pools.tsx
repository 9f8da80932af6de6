import type { JSX } from 'preact';
import type { PoolReport } from '../../../domain/pool/report';
import type { Ticket } from '../../../domain/pool/ticket';
import { localTime } from '../../../domain/time';
import { call } from '../api';
import { useQuery } from '../hooks';
import { ActionButton, Badge, Heading, Refusal, Section, Since, Table } from '../parts/basics';
import { Hosts } from '../parts/hosts';
import { Owner, poolLoad, poolName, Slots } from '../parts/pool-parts';
import { Stacks } from '../parts/stacks';
import { label } from '../words';

/** A lease's or an agent's place is given up through its stack or its task. */
const isLock = ({ kind }: Pick<Ticket, 'kind'>): boolean => kind !== 'lease' && kind !== 'agent';

function Pool({ pool }: { pool: PoolReport }): JSX.Element {
  const { name, holders, queue, queue_length } = pool;
  return (
    <section class="card pool" aria-label={poolName(pool)}>
      <header>
        <h3>{poolName(pool)}</h3>
        <span class="muted">{poolLoad(pool)}</span>
        <Slots pool={pool} />
      </header>
      {holders.length + queue.length > 0 && (
        <Table head={['Place', 'Who', 'Units', 'For', '']}>
          {holders.map((holder) => (
            <tr key={holder.ticket}>
              <td>
                <Badge tone={holder.stale ? 'retrying' : 'working'}>{holder.stale ? 'Gone' : 'Holds'}</Badge>
              </td>
              <td>
                <Owner of={holder} /> <span class="muted">{holder.stale ?? holder.flagged}</span>
              </td>
              <td class="units">{holder.units}</td>
              <td>
                <Since time={holder.since} />
              </td>
              <td>
                {isLock(holder) && (holder.stale || !holder.pid) && (
                  <ActionButton does={() => call('lock clear', { name })} confirm="Free the lock?">
                    Clear
                  </ActionButton>
                )}
              </td>
            </tr>
          ))}
          {queue.map((place) => (
            <tr key={place.ticket}>
              <td>
                <Badge tone={place.held ? 'closed' : 'waiting'}>
                  #{place.position} {place.held ? 'held' : 'in line'}
                </Badge>
              </td>
              <td>
                <Owner of={place} />
                <span class="muted">
                  {place.priority !== 'normal' && ` · ${label(place.priority)} priority`}
                  {place.held_until && ` · kept until ${localTime(place.held_until)}`}
                </span>
              </td>
              <td class="units">{place.units}</td>
              <td>
                <Since time={place.since} />
              </td>
              <td>
                {isLock(place) && (
                  <ActionButton
                    does={() => call('lock cancel', { name, owner: place.owner })}
                    confirm="All this owner's places?"
                  >
                    Give up
                  </ActionButton>
                )}
              </td>
            </tr>
          ))}
        </Table>
      )}
      {queue_length > queue.length && <p class="padded muted">And {queue_length - queue.length} more in line.</p>}
    </section>
  );
}

export function Pools(): JSX.Element {
  const { data, failure } = useQuery('lock list', { limit: 50 }, ['pool']);
  return (
    <>
      <Heading title="Pools" lead="Who holds the machine, and who is next." />
      <Refusal failure={failure} />
      <Section title="Holders and lines">
        <div class="stack">
          {data?.locks.map((pool) => (
            <Pool key={poolName(pool)} pool={pool} />
          ))}
          <p class="muted">
            Any other name is a lock: <code>layby lock run e2e -- npm test</code>
          </p>
        </div>
      </Section>
      <Stacks />
      <Hosts />
    </>
  );
}

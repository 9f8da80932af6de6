import type { JSX } from 'preact';
import type { WaitRow } from '../../../domain/wait/wait';
import { call } from '../api';
import { useQuery } from '../hooks';
import { ActionButton, Badge, Countdown, Empty, Heading, Refusal, Table } from '../parts/basics';
import { Owner } from '../parts/pool-parts';
import { label } from '../words';

function State({ wait: { state, attended } }: { wait: WaitRow }): JSX.Element {
  if (state !== 'waiting') return <Badge tone="closed">{label(state)}, not fetched</Badge>;
  return attended ? <Badge tone="waiting">Waiting</Badge> : <Badge tone="closed">No waiter</Badge>;
}

export function Waits(): JSX.Element {
  const { data, failure } = useQuery('wait list', {}, ['wait']);
  return (
    <>
      <Heading title="Waits" lead="Agents and scripts that sleep until something is true, at no cost in tokens." />
      <Refusal failure={failure} />
      {data?.waits.length === 0 && (
        <Empty title="Nobody waits" command="layby wait ci:branch=main">
          To sleep until a branch's checks have settled:
        </Empty>
      )}
      {data && data.waits.length > 0 && (
        <div class="card">
          <Table head={['State', 'Who, and for what', 'Times out', '']}>
            {data.waits.map((wait) => (
              <tr key={wait.id}>
                <td>
                  <State wait={wait} />
                </td>
                <td>
                  <Owner of={wait} />
                  <p class="muted">
                    <code>{wait.conditions.join(wait.mode === 'all' ? ' and ' : ' or ')}</code>
                  </p>
                </td>
                <td>{wait.state === 'waiting' && <Countdown time={wait.deadline} />}</td>
                <td>
                  <ActionButton does={() => call('wait cancel', { id: wait.id })} confirm="End the wait?">
                    Cancel
                  </ActionButton>
                </td>
              </tr>
            ))}
          </Table>
          {data.total > data.waits.length && <p class="padded muted">And {data.total - data.waits.length} more.</p>}
        </div>
      )}
    </>
  );
}

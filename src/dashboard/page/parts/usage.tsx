import type { JSX } from 'preact';
import { PHASES } from '../../../domain/task/usage-report';
import { useQuery } from '../hooks';
import { compact } from '../words';
import { Section, span, Table } from './basics';
import { PHASE_NAMES } from './timeline';

const HEAD = ['Profile', 'Tasks', 'Runs', 'Tokens in', 'Tokens out', 'At API prices', ...Object.values(PHASE_NAMES)];

export function Usage(): JSX.Element | null {
  const profiles = useQuery('report', { since: '7d' }, ['task']).data?.profiles ?? [];
  if (profiles.length === 0) return null;
  const shown = (value: number, format: (value: number) => string): JSX.Element =>
    value > 0 ? <td>{format(value)}</td> : <td class="muted">–</td>;
  return (
    <Section title="Usage, by the tasks of the last 7 days">
      <div class="card">
        <Table head={HEAD} kind="figures">
          {profiles.map(({ name, tasks, runs, input_tokens, output_tokens, cost_usd, ms }) => (
            <tr key={name}>
              <td>{name}</td>
              {[tasks, runs, input_tokens, output_tokens].map((count) => shown(count, compact))}
              {shown(cost_usd, (cost) => `$${cost.toFixed(2)}`)}
              {PHASES.map((phase) => shown(ms[phase], span))}
            </tr>
          ))}
        </Table>
      </div>
    </Section>
  );
}

import { describeStatus } from '../../domain/task/describe';
import { repositoryNames } from '../../domain/task/repositories';
import type { UsageTotals } from '../../domain/task/task';
import { PHASES, type UsageReport } from '../../domain/task/usage-report';
import { oneLine } from '../../domain/text';
import { formatDuration } from '../../domain/time';
import { paint, table } from '../terminal';

const HEAD = ['RUNS', 'IN', 'OUT', 'COST', 'WORKING', 'WAITING', 'RETRYING', 'ON YOU'];

function tokens(count: number): string {
  if (count >= 1e6) return `${(count / 1e6).toFixed(1)}M`;
  return count >= 1e4 ? `${Math.round(count / 1e3)}k` : String(count);
}

const cells = ({ runs, input_tokens, output_tokens, cost_usd, ms }: UsageTotals): string[] => [
  String(runs),
  tokens(input_tokens),
  tokens(output_tokens),
  cost_usd > 0 ? `$${cost_usd.toFixed(2)}` : '-',
  ...PHASES.map((phase) => (ms[phase] > 0 ? formatDuration(ms[phase]) : '-')),
];

export function renderUsage({ tasks, profiles, total }: UsageReport): string {
  const byProfile = profiles.map((profile) => [profile.name, String(profile.tasks), ...cells(profile)]);
  const names = repositoryNames(tasks.map(({ repo }) => repo));
  return [
    table(
      tasks.map((task) => [
        task.id,
        describeStatus(task.status),
        oneLine(names.get(task.repo) ?? ''),
        ...cells(task),
        oneLine(task.title, 50),
      ]),
      ['TASK', 'STATUS', 'REPO', ...HEAD, 'TITLE'],
    ),
    table(
      [...byProfile, [paint('bold', 'total'), String(tasks.length), ...cells(total)]],
      ['PROFILE', 'TASKS', ...HEAD],
    ),
    ...(total.cost_usd > 0
      ? [paint('dim', 'Cost is what the agent reports at API prices; a subscription is not billed for it.')]
      : []),
  ].join('\n\n');
}

import type { FailingOrder, IntakeReport, ScheduleReport } from '../../domain/orders/order';
import { oneLine } from '../../domain/text';
import { localTime } from '../../domain/time';
import { indent, next, paint, table } from '../terminal';

export const nextRunText = ({ next_run, paused }: ScheduleReport): string =>
  next_run ? localTime(next_run) : paused ? 'paused' : 'never';

function lastRunText({ last }: ScheduleReport): string {
  if (!last) return '-';
  const results = {
    added: `added ${last.task_id}`,
    skipped: `skipped: ${last.task_id} was open`,
    failed: paint('red', 'failed'),
  };
  return `${localTime(last.at)} ${results[last.result]}`;
}

export function renderSchedules(schedules: ScheduleReport[]): string {
  const rows = schedules.map((each) => [
    each.name,
    each.cron,
    nextRunText(each),
    lastRunText(each),
    each.repo,
    oneLine(each.title, 50),
  ]);
  const problems = schedules.flatMap(({ name, problem }) =>
    problem ? `${paint('red', name)}: ${problem.message}` : [],
  );
  return [table(rows, ['NAME', 'CRON', 'NEXT RUN', 'LAST RUN', 'REPOSITORY', 'TITLE']), ...problems].join('\n');
}

const MAX_LISTED = 10;

function firstFew(items: string[], separator: string): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].join(separator);
}

export const intakeText = ({ label, from, team }: IntakeReport): string =>
  `issues labelled "${oneLine(label)}" in ${[from, team].filter(Boolean).join('/')}`;

export function renderIntake(intake: IntakeReport): string {
  const { id, repo, open_tasks, max_open, waiting, ignored, problem } = intake;
  const lines = [
    `${open_tasks.length} of ${max_open} tasks open in ${repo}${open_tasks.length > 0 ? `: ${firstFew(open_tasks, ' ')}` : ''}`,
    waiting.length > 0 && `Waiting: ${firstFew(waiting, ' ')}`,
    firstFew(
      ignored.map(({ key, reason }) => `Ignored ${key}: ${oneLine(reason)}`),
      '\n',
    ),
    problem && paint('red', problem.message),
  ];
  return `${paint('bold', id)}  ${intakeText(intake)}\n${indent(lines.filter(Boolean).join('\n'))}`;
}

export const renderFailingOrders = (failing: FailingOrder[] = []): string =>
  failing
    .map(
      (each) =>
        `${paint('yellow', oneLine(each.title))} since ${localTime(each.at)}\n${indent(`${each.message}\n${next(each.next)}`)}`,
    )
    .join('\n\n');

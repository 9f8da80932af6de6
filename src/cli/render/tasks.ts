import { describeLimits } from '../../domain/quota/budget';
import { describeAction, describeTask, eventText } from '../../domain/task/describe';
import { repositoryNames } from '../../domain/task/repositories';
import { reviewText } from '../../domain/task/reviews';
import { type Action, type InboxItem, isFinished, type Task, type TaskRow } from '../../domain/task/task';
import { clip, oneLine, shellQuote } from '../../domain/text';
import { ageOf, localTime } from '../../domain/time';
import { indent, next, paint, table } from '../terminal';
import { renderNotes } from './notes';

export function renderTaskState(task: TaskRow): string {
  const colour = task.action
    ? 'yellow'
    : task.status === 'done'
      ? 'green'
      : task.status === 'closed' || task.waiting
        ? 'dim'
        : 'cyan';
  return paint(colour, describeTask(task));
}

export function renderTaskRows(tasks: TaskRow[]): string {
  const names = repositoryNames(tasks.map(({ repo }) => repo));
  return table(
    tasks.map((task) => [
      task.id,
      renderTaskState(task),
      `${task.round}/${task.max_rounds}`,
      oneLine(names.get(task.repo) ?? ''),
      ageOf(task.created_at),
      oneLine(task.title, 70),
    ]),
    ['ID', 'STATE', 'ROUND', 'REPO', 'AGE', 'TITLE'],
  );
}

function answerCommand(id: string | undefined, { choices, request_id, cause }: Action): string {
  if (request_id) return `layby answer ${request_id} "…"`;
  if (cause === 'budget')
    return `layby task resume ${id} [--max-cost USD] [--max-tokens N], or layby task cancel ${id}`;
  return `layby task resolve ${id} ${choices.join('|')} ${choices[0] === 'answer' ? '--note "…"' : '[--note "…"]'}`;
}

const whileAttached = (by: string): string => `nothing, until ${by} leaves \`layby task attach\``;

/** `all` is the list that it is in. */
export function renderInboxItem(item: InboxItem, reason: string, all: InboxItem[] = [item]): string {
  const { task_id, request_id = '', title, opened_at, until } = item;
  const times = `since ${localTime(opened_at)} (${ageOf(opened_at)})${until ? `, its wait ends ${localTime(until)}` : ''}`;
  const repo = item.repo
    ? `  ${paint('dim', oneLine(repositoryNames(all.map((each) => each.repo)).get(item.repo) ?? ''))}`
    : '';
  const head = `${paint('bold', task_id ?? request_id)}  ${paint('yellow', describeAction(item))} ${times}${repo}  ${oneLine(title, 70)}`;
  const command = item.attached_by ? whileAttached(item.attached_by) : answerCommand(task_id, item);
  return `${head}\n${indent(`${reason}\n${next(command)}`)}`;
}

export const renderInbox = (items: InboxItem[]): string =>
  items.map((item) => renderInboxItem(item, clip(item.reason, 800), items)).join('\n\n');

/** The command that a person most likely wants next. */
export function nextFor(task: Task): string {
  const { id, action, waiting } = task;
  if (task.attached) return next(whileAttached(task.attached.by));
  if (action) return next(answerCommand(id, action));
  if (task.landed) return next(`nothing; it is on ${task.base}`);
  if (task.status === 'done' && task.head === task.base_commit) return next('nothing; its summary is its answer');
  if (task.status === 'done' && !task.pr) return next(`layby task diff ${id}, then layby land ${id}`);
  if (waiting?.reason === 'landing') return next(`nothing; it lands by itself. To watch: layby land ${id}`);
  if (task.status === 'closed' && task.events.slice(-3).some(({ type }) => type === 'work_not_committed'))
    return next(`git -C ${shellQuote(task.worktree)} status; its unfinished work could not be committed`);
  if (isFinished(task))
    return next(task.head ? `layby task diff ${id}` : `nothing, or layby task reopen ${id} --note "…"`);
  if (waiting?.reason === 'usage_cap')
    return next(
      `nothing; it goes on by itself. To go on now: layby task swap ${id} --${task.status === 'reviewing' ? 'reviewer' : 'developer'} PROFILE`,
    );
  if (waiting?.reason === 'schedule' || waiting?.reason === 'spare')
    return next(`nothing; it goes on by itself. To go on now: layby task resume ${id}`);
  if (waiting?.reason === 'paused') return next('layby unpause');
  return next(`layby task logs ${id} --follow`);
}

export function renderTask(task: Task): string {
  const { usage, action } = task;
  const section = (title: string, body: string | null | undefined): string =>
    body ? `${paint('bold', title)}\n${indent(body)}` : '';
  const cost = usage.cost_usd > 0 ? `, $${usage.cost_usd.toFixed(2)} at API prices` : '';
  const facts = [
    ['State', renderTaskState(task)],
    ...(task.waiting?.detail ? [['Why', oneLine(task.waiting.detail, 200)]] : []),
    ...((task.priority ?? 'normal') === 'normal' ? [] : [['Priority', `${task.priority}`]]),
    ...(describeLimits(task) ? [['Budget', describeLimits(task)]] : []),
    ['Round', `${task.round} of ${task.max_rounds}`],
    ['Agents', `${task.developer} develops, ${task.reviewer} reviews`],
    ['Branch', `${task.branch} from ${task.base}${task.head ? `, at ${task.head.slice(0, 10)}` : ''}`],
    ['Repository', task.repo],
    ['Worktree', task.worktree],
    ...(task.attachments ?? []).map(({ path }) => ['Attachment', path]),
    ...(task.issue ? [['Issue', task.issue.url]] : []),
    ...(task.pr ? [['Pull request', task.pr.url]] : []),
    [
      'Usage',
      `${usage.runs} ${usage.runs === 1 ? 'run' : 'runs'}, ${usage.input_tokens} tokens in, ${usage.output_tokens} out${cost}`,
    ],
  ];
  const review = task.reviews.at(-1);
  return [
    `${paint('bold', task.id)}  ${oneLine(task.title, 200)}\n${indent(table(facts))}`,
    section(
      'Timeline',
      table(task.events.map((event) => [paint('dim', localTime(event.at)), oneLine(eventText(event), 160)])),
    ),
    section('Notes', renderNotes(task)),
    section('Summary', task.summary),
    section(`Review of round ${review?.round}`, review && reviewText(review)),
    section('Needs you', action?.type === 'plan_review' ? task.plan : action?.reason),
    nextFor(task),
  ]
    .filter(Boolean)
    .join('\n\n');
}

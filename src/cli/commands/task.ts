import type { Command } from 'commander';
import { type CallOptions, call } from '../../client/call';
import { EXIT, LaybyError } from '../../domain/errors';
import { inDependencyOrder } from '../../domain/task/backlog';
import { refuseResolve } from '../../domain/task/refusals';
import type { Choice, Task, TaskRow } from '../../domain/task/task';
import { ALL_CHOICES, isFinished } from '../../domain/task/task';
import { isInsideTask } from '../../home/inside-task';
import { action, type Reply } from '../action';
import { renderAdded } from '../render/added';
import { renderDiffstat } from '../render/diffstat';
import { renderFailingOrders } from '../render/orders';
import { renderToReview } from '../render/review';
import { nextFor, renderInbox, renderTask, renderTaskRows, renderTaskState } from '../render/tasks';
import type { RepoOption } from '../repo-option';
import { withRepo } from '../repo-option';
import {
  type LimitOptions,
  limitsOf,
  type ProfileOptions,
  type TaskFlags,
  type TextOptions,
  taskOptionsOf,
  textOf,
  withLimits,
  withProfiles,
  withTaskOptions,
  withText,
} from '../task-options';
import { isTerminal, next, print, write } from '../terminal';
import { registerSteeringCommands } from './task-steering';

interface AddOptions extends TaskFlags {
  from?: string;
  issue?: string[];
  wait?: boolean;
}
type OneTask = { task_id: string; task: Task };

const briefReply = (fields: OneTask, done: string): Reply => ({
  fields,
  text: () => `${done} ${fields.task_id}: ${renderTaskState(fields.task)}\n${nextFor(fields.task)}`,
});

/** One id keeps its own field, so that a failure names it. */
const idsInput = (ids: string[]): { id?: string; ids?: string[] } => (ids.length === 1 ? { id: ids[0] } : { ids });

function replyForAll(fields: OneTask & { tasks: TaskRow[] }, done: (task: TaskRow) => string): Reply {
  if (fields.tasks.length === 1) return briefReply(fields, done(fields.task));
  return {
    fields,
    text: () => fields.tasks.map((task) => `${done(task)} ${task.id}: ${renderTaskState(task)}`).join('\n'),
  };
}

/** A word that is no choice at all is answered with the task's own choices, not with every one there is. */
async function requireKnownChoice(id: string, choice: string): Promise<void> {
  if (ALL_CHOICES.includes(choice.trim().toLowerCase() as Choice)) return;
  const { task } = (await call('task show', { id }).catch(() => undefined)) ?? {};
  const refusal = task?.action && refuseResolve(task, choice as Choice, undefined, undefined);
  if (refusal) throw LaybyError.from(refusal);
}

/** Only `done` exits 0, so that `layby task add --wait && git merge …` is safe. */
async function awaitTask(id: string, timeout?: string): Promise<Reply> {
  const { waitFor } = await import('../waiting');
  const fields = await waitFor((callOptions) => call('task wait', { id, timeout }, callOptions), { timeout });
  const { status, action: open } = fields.task;
  const text = (): string => renderTask(fields.task);
  if (status === 'done') return { fields, text };
  const error = open?.reason ?? 'The task was closed.';
  return { fields: { outcome: 'error', code: status.toUpperCase(), error, ...fields }, text, exit: EXIT.not_allowed };
}

async function showLogs(
  id: string,
  { follow, json }: { follow?: boolean; json?: boolean },
  callOptions?: CallOptions,
): Promise<Reply> {
  // A receipt has the end of the log; the whole of it can be far too large for one line.
  let lines: string[] = [];
  for (let cursor: string | undefined; ; ) {
    const page = await call('task logs', { id, cursor, follow, tail: json && !follow }, callOptions);
    lines = lines.concat(page.lines).slice(-2000);
    if (page.lines.length > 0 && (follow || !json)) print(page.lines.join('\n'), json ? 2 : 1);
    cursor = page.next_cursor;
    if (!page.more && (!follow || page.finished)) break;
  }
  return {
    fields: { lines },
    text: () => (lines.length > 0 ? '' : 'No output: nothing has run yet, or it was pruned.'),
  };
}

function registerReadCommands(task: Command): void {
  action<RepoOption & { status?: string; all?: boolean }>(
    withRepo(task.command('list'))
      .description('show open tasks and the latest finished ones')
      .option('--status <status>', 'only those with this status')
      .option('--all', 'every finished task too'),
    async (_args, { status, repo, all, json }) => {
      const fields = await call('task list', { status, repo, finished: all || json ? undefined : 20 });
      const { tasks, total } = fields;
      const older = total > tasks.length ? `\n… and ${total - tasks.length} older; see --all.` : '';
      return {
        fields,
        text: () =>
          total > 0 ? renderTaskRows(tasks) + older : `No tasks.\n${next('layby task add "Fix the failing test"')}`,
      };
    },
  );

  action(task.command('show <id>').description("show a task's state and timeline"), async ([id]) => {
    const fields = await call('task show', { id });
    return { fields, text: () => renderTask(fields.task) };
  });

  action<{ timeout?: string }>(
    task
      .command('wait <id>')
      .description('wait until a task is done (exit 0), or closed or in need of a person (exit 10)')
      .option('--timeout <duration>', 'how long'),
    ([id], { timeout }) => awaitTask(id, timeout),
  );

  action<{ follow?: boolean }>(
    task
      .command('logs <id>')
      .description("show what a task's agents and scripts did")
      .option('-f, --follow', 'go on until the task finishes'),
    async ([id], options) => {
      if (!options.follow) return showLogs(id, options);
      const { waitFor } = await import('../waiting');
      return waitFor(({ signal, deadline }) => showLogs(id, options, { signal, deadline }));
    },
  );

  action<{ stat?: boolean }>(
    task
      .command('diff <id>')
      .description("show a task's changes against its base")
      .option('--stat', 'only the files, with their counts of lines'),
    async ([id], { stat, json }) => {
      const fields = await call('task diff', { id, stat, max_bytes: 32 * 2 ** 20 });
      const { diffstat } = fields;
      if (diffstat) return { fields, text: () => renderDiffstat(diffstat) };
      if (fields.truncated) print('The diff is over 32 MB and was cut; use git for all of it.', 2);
      // In a pipe it must stay a patch that applies.
      if (!json && !isTerminal(1)) write(1, fields.diff);
      return { fields, text: () => (isTerminal(1) ? fields.diff.trimEnd() || 'No changes yet.' : '') };
    },
  );
}

function registerControlCommands(task: Command): void {
  type NoteOptions = { note?: string };
  const withNote = (command: Command): Command => command.option('--note <text>', 'a note for the agent');

  action<{ now?: boolean }>(
    task
      .command('park <id>')
      .description('hand a waiting task to a person')
      .option('--now', 'stop a running agent first, keeping its work'),
    async ([id], { now }) => briefReply(await call('task park', { id, now }), 'Parked'),
  );
  action<TextOptions & { title?: string }>(
    withText(
      task.command('edit <id>').description("change a parked task's text").option('--title <text>', 'the new title'),
    ),
    async ([id], options) =>
      briefReply(await call('task edit', { id, title: options.title, ...(await textOf(options)) }), 'Edited'),
  );
  action<ProfileOptions>(
    withProfiles(task.command('swap <id>').description('give a task another developer or reviewer')),
    async ([id], { developer, reviewer }) =>
      briefReply(await call('task swap', { id, developer, reviewer }), 'Swapped'),
  );
  action<NoteOptions & LimitOptions, [string[]]>(
    withLimits(withNote(task.command('resume <id...>').description('have parked or waiting tasks try at once'))),
    async ([ids], options) =>
      replyForAll(
        await call('task resume', { ...idsInput(ids), note: options.note, ...limitsOf(options) }, { typed: true }),
        () => 'Resumed',
      ),
  );
  action<object, [string, string]>(
    task.command('priority <id> <priority>').description("change a task's priority: low, normal, high or spare"),
    async ([id, priority]) => briefReply(await call('task priority', { id, priority }), 'Changed the priority of'),
  );
  action<LimitOptions>(
    withLimits(task.command('budget <id>').description("set a task's limit on cost or tokens")),
    async ([id], options) =>
      briefReply(await call('task budget', { id, ...limitsOf(options) }), 'Changed the budget of'),
  );
  action<NoteOptions, [string, string]>(
    withNote(task.command('resolve <id> <choice>').description("answer a task's open action")),
    async ([id, choice], { note }) => {
      await requireKnownChoice(id, choice);
      return briefReply(await call('task resolve', { id, choice, note }, { typed: true }), 'Answered');
    },
  );
  action<Required<NoteOptions>>(
    task
      .command('reopen <id>')
      .description('give a finished task another round')
      .requiredOption('--note <text>', 'what is left to do'),
    async ([id], { note }) => briefReply(await call('task reopen', { id, note }), 'Reopened'),
  );
  action(
    task.command('drop <id>').description('close a finished task without landing it; its branch stays'),
    async ([id]) => briefReply(await call('task drop', { id }), 'Dropped'),
  );
  action<object, [string[]]>(
    task.command('cancel <id...>').description('close tasks; their work stays on their branches'),
    async ([ids]) =>
      replyForAll(await call('task cancel', idsInput(ids)), (each) =>
        isFinished(each) ? 'Cancelled' : 'Still closing',
      ),
  );
}

export function register(program: Command): void {
  const task = program.command('task').description('have agents develop and review a change');

  action<AddOptions>(
    withTaskOptions(task.command('add [title]').description('start a task in this repository'))
      .option('--from <file>', 'add every task of a backlog in Markdown or YAML, or - for standard input')
      .option('--issue <ids...>', 'a task for each GitHub number or Linear id, with its text and criteria')
      .option('--wait', 'stay until the task is done or needs a person'),
    async ([title], options) => {
      const { wait, json } = options;
      if (wait && isInsideTask()) {
        const recovery = 'add it without --wait, then: layby wait task:id=ID';
        throw new LaybyError('not_allowed', '--wait cannot be used inside a task.', {
          code: 'OPERATOR_ONLY',
          recovery,
        });
      }
      const from =
        options.from === undefined ? undefined : await (await import('../given-files')).readBacklogFile(options.from);
      const fields = await call('task add', { title, from, ...(await taskOptionsOf(options)), issues: options.issue });
      const { task_ids } = fields;
      const added = renderAdded(fields.tasks, from !== undefined);
      if (!wait) return { fields, text: () => `${added}\n${from ? next('layby status') : nextFor(fields.task)}` };
      print(added, json ? 2 : 1);
      const [first, ...others] = inDependencyOrder(fields.tasks);
      let reply = await awaitTask(first as string);
      for (const id of others) if (!reply.exit) reply = await awaitTask(id);
      return { ...reply, fields: { ...reply.fields, task_ids } };
    },
  );
  registerReadCommands(task);
  registerSteeringCommands(task);
  registerControlCommands(task);

  action<RepoOption>(
    withRepo(program.command('inbox')).description('show what waits for a person'),
    async (_args, { repo }) => {
      const fields = await call('inbox', { repo });
      return {
        fields,
        text: () =>
          [
            [renderInbox(fields.inbox), renderFailingOrders(fields.failing)].filter(Boolean).join('\n\n'),
            renderToReview(fields.to_review),
          ]
            .filter(Boolean)
            .join('\n\n') || 'Nothing needs you.',
      };
    },
  );
}

import { setTimeout as sleep } from 'node:timers/promises';
import { LaybyError } from '../../domain/errors';
import type { TaskLimits } from '../../domain/quota/budget';
import { workflowIdOf } from '../../domain/records';
import { describeTask } from '../../domain/task/describe';
import { refuseFinished } from '../../domain/task/refusals';
import type { TaskRequests } from '../../domain/task/state';
import { type Choice, inboxOf, isFinished, stoppedByLogin, type Task, taskRow } from '../../domain/task/task';
import type { Question } from '../../domain/wait/question';
import { requireLive } from '../../engine/fleet/hosts';
import { withHandMerges } from '../../engine/landing/finished-work';
import { failingOrders } from '../../engine/orders/orders';
import { taskAsShown } from '../../engine/tasks/as-shown';
import { detachIfGone } from '../../engine/tasks/attachments';
import { flushWorktree } from '../../engine/tasks/workspace/dirty-marker';
import { inheritable } from '../../home/environments';
import type { taskOperations } from '../../operations/tasks';
import { readTail } from '../../system/files';
import type { Context, Handlers } from '../context';
import { countUnlanded } from '../landing/review';
import { limitsToSet, requireMeasuredSwap, requireResumable } from '../quota/task-limits';
import { addTasks } from './add-all';
import { diffOf } from './diff';
import { readLogPage } from './logs';
import { tasksOfRepository } from './of-repository';
import { renewEnvironment } from './renew-environment';
import { reopenTask } from './reopen';
import { forEachTask, namedIds } from './several';

const FOLLOW_MS = 20_000;
const CLOSE_TIMEOUT_MS = 8000;

/** Appends the log's tail to the open action's reason, since history holds only the log's path. */
function withLog(task: Task): Task {
  const end = task.action?.log && readTail(task.action.log, 1500);
  return task.action && end ? { ...task, action: { ...task.action, reason: `${task.action.reason}\n\n${end}` } } : task;
}

const taskReceipt = (task: Task): { task_id: string; task: Task } => ({ task_id: task.id, task: withLog(task) });
const find = ({ engine }: Context, id: string): Task => taskAsShown(engine, engine.view.find('task', id).value);

/** Sends an operator's signal, and returns the task after the workflow's verdict. */
export async function sendTaskRequest<Name extends keyof TaskRequests>(
  name: Name,
  { id: prefix, ...request }: TaskRequests[Name] & { id: string },
  context: Context,
): Promise<ReturnType<typeof taskReceipt>> {
  const { engine, sender, signal, caller } = context;
  await detachIfGone(engine, find(context, prefix));
  const task = find(context, prefix);
  // A retried call may itself have finished the task, so leave the decision to the workflow's verdict.
  const refusal = caller.outages.length === 0 && refuseFinished(task);
  if (refusal) throw LaybyError.from(refusal);
  requireLive(engine, task.host);
  if ((name === 'resume' || name === 'resolve') && task.host === engine.host) {
    await renewEnvironment(task, request, caller);
    // Flush the person's edits in the worktree to disk: they are part of the answer.
    if (task.action) await flushWorktree(task.id);
  }
  // Do not keep the operator waiting on a slow GitHub or disk: the request is stored, and the task will close.
  const closes = name === 'cancel' || (request as { choice?: Choice }).choice === 'close';
  const closeDeadline = closes ? Date.now() + CLOSE_TIMEOUT_MS : undefined;
  await engine.workflows.request('task', task.id, name, { ...request, ...sender }, signal, closeDeadline);
  await engine.loader.read(workflowIdOf('task', task.id));
  return taskReceipt(find(context, task.id));
}

/**
 * Resumes the other tasks that the same failed login has stopped. They go first, so that a call that is repeated
 * after a crash still finds them by this task's action.
 */
async function resumeOthersOnLogin(task: Task, context: Context, except: string[] = [task.id]): Promise<void> {
  const others = stoppedByLogin(context.engine.view.list('task'), task).filter(({ id }) => !except.includes(id));
  const resume = ({ id, action }: Task): Promise<unknown> =>
    sendTaskRequest('resolve', { id, choice: 'resume', opened_at: action?.opened_at }, context).catch((error) =>
      // A task that refuses has been answered meanwhile, or else stays in the inbox.
      error instanceof LaybyError && error.kind !== 'unreachable' ? undefined : Promise.reject(error),
    );
  await Promise.all(others.map(resume));
}

export function adjustLimits(
  { id, ...given }: TaskLimits & { id: string },
  context: Context,
): Promise<ReturnType<typeof taskReceipt>> {
  const limits = limitsToSet(context, find(context, id), given);
  // A request of its own, since a resume may follow in the same call.
  const sender = { ...context.sender, request: `${context.sender.request} limits` };
  return sendTaskRequest('adjust', { id, limits }, { ...context, sender });
}

export const taskHandlers: Handlers<typeof taskOperations> = {
  async 'task add'(input, context) {
    const tasks = await addTasks(input, context);
    return {
      ...taskReceipt(tasks[0] as Task),
      task_ids: tasks.map(({ id }) => id),
      tasks: tasks.map(({ id, title, branch, after }) => ({ id, title, branch, after })),
    };
  },
  async 'task show'({ id }, context) {
    const [task] = await withHandMerges(context.engine, inheritable(context.caller.env), [find(context, id)]);
    return taskReceipt(task as Task);
  },
  async 'task cancel'(input, context) {
    const cancel = (id: string): Promise<{ task: Task }> => sendTaskRequest('cancel', { id }, context);
    const answer = await forEachTask(namedIds(input, context), 'Cancelled', cancel);
    return { ...answer, closing: answer.tasks.every(isFinished) ? undefined : true };
  },
  'task park': (input, context) => sendTaskRequest('park', input, context),
  'task say': (input, context) => sendTaskRequest('say', input, context),
  'task edit': (input, context) => sendTaskRequest('edit', input, context),
  'task swap'(input, context) {
    requireMeasuredSwap(context, find(context, input.id), [input.developer, input.reviewer]);
    return sendTaskRequest('swap', input, context);
  },
  async 'task resume'({ max_cost, max_tokens, ...input }, context) {
    const ids = namedIds(input, context);
    for (const id of ids) await resumeOthersOnLogin(find(context, id), context, ids);
    return forEachTask(ids, 'Resumed', async (id) => {
      if ((max_cost ?? max_tokens) !== undefined) await adjustLimits({ id, max_cost, max_tokens }, context);
      requireResumable(context, find(context, id));
      return sendTaskRequest('resume', { id, note: input.note }, context);
    });
  },
  async 'task resolve'(input, context) {
    const task = find(context, input.id);
    if (input.choice === 'resume' && task.action) requireResumable(context, task);
    const request = { opened_at: task.action?.opened_at, ...input };
    if (request.choice === 'resume' && request.opened_at === task.action?.opened_at)
      await resumeOthersOnLogin(task, context);
    return sendTaskRequest('resolve', request, context);
  },
  async inbox({ repo }, context) {
    const tasks = await tasksOfRepository(repo, context);
    const ids = new Set(tasks.map(({ id }) => id));
    const isListed = ({ task = '', owner }: Question): boolean =>
      repo === undefined || ids.has(task) || tasks.some((each) => each.repo === owner);
    const to_review = await countUnlanded(context, ids);
    return {
      inbox: inboxOf(tasks.map(withLog), context.engine.view.list('question').filter(isListed)),
      to_review,
      failing: failingOrders(context.engine),
    };
  },

  async 'task reopen'({ id, note }, context) {
    await reopenTask(find(context, id).id, note, context);
    return taskReceipt(find(context, id));
  },

  async 'task list'({ status, repo, finished = Number.POSITIVE_INFINITY }, context) {
    const { engine, caller } = context;
    const all = (await tasksOfRepository(repo, context)).filter(
      (task) => status === undefined || task.status === status,
    );
    all.sort((a, b) => (a.created_at < b.created_at ? 1 : -1));
    let remaining = finished;
    const listed = all.filter((task) => !isFinished(task) || remaining-- > 0).reverse();
    const tasks = await withHandMerges(engine, inheritable(caller.env), listed);
    return { tasks: tasks.map((task) => taskRow(taskAsShown(engine, task))), total: all.length };
  },

  async 'task wait'({ id: prefix, timeout }, context) {
    const { engine, caller, signal, progress } = context;
    const { id } = find(context, prefix);
    let lastText = '';
    const settled = (): Task | undefined => {
      const task = find(context, id);
      if (isFinished(task) || task.action) return task;
      const text = `${id}: ${describeTask(task)}`;
      if (text !== lastText) progress({ text, task_id: id, status: task.status });
      lastText = text;
      return undefined;
    };
    const deadline = timeout === undefined ? undefined : caller.startedAt + timeout;
    const task = await engine.view.until([workflowIdOf('task', id), 'account'], settled, { signal, deadline });
    if (task) return taskReceipt(task);
    throw new LaybyError('deadline', `The task ${id} is still under way.`, {
      recovery: `layby task wait ${id}`,
      fields: { task_id: id },
    });
  },

  async 'task logs'({ id, cursor, tail, follow, max_bytes }, context) {
    for (const until = Date.now() + FOLLOW_MS; ; await sleep(150, undefined, { signal: context.signal })) {
      const task = find(context, id);
      const page = readLogPage(task.id, { cursor, tail, max_bytes });
      const finished = isFinished(task);
      if (!follow || finished || page.next_cursor !== (cursor ?? '') || Date.now() > until)
        return { ...page, finished };
    }
  },

  'task diff': (input, context) => diffOf(find(context, input.id), input, context),
};

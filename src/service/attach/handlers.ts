import { hasWorktree } from '../../adapters/git/worktree';
import { LaybyError } from '../../domain/errors';
import { handBackAnswer, refuseAttached } from '../../domain/task/attachment';
import { refuseFinished } from '../../domain/task/refusals';
import { isFinished, type Task } from '../../domain/task/task';
import { detach } from '../../engine/tasks/attachments';
import type { Output } from '../../operations';
import type { attachOperations } from '../../operations/attach';
import { identifyFor } from '../../system/processes/identity';
import type { Context, Handlers } from '../context';
import { sendTaskRequest, taskHandlers } from '../tasks/handlers';
import { requireLocalTask } from '../tasks/here';
import { requireConversation, sessionFor } from './session';

function taskWithWorktree({ engine }: Context, prefix: string, what: string): Task {
  const task = engine.view.find('task', prefix).value;
  requireLocalTask(engine, task, what);
  if (hasWorktree(task.worktree)) return task;
  const why = task.status === 'queued' ? 'has not begun, so it has no worktree yet' : 'has no worktree at present';
  throw new LaybyError('not_found', `The task ${task.id} ${why}.`, {
    code: 'NO_WORKTREE',
    recovery: `layby task ${isFinished(task) ? 'diff' : 'show'} ${task.id}`,
  });
}

function attachableTask(context: Context, prefix: string): Task {
  const refusal = refuseFinished(context.engine.view.find('task', prefix).value);
  if (refusal) throw LaybyError.from(refusal);
  return taskWithWorktree(context, prefix, 'attached to');
}

async function attach(context: Context, { id, worktree }: Task, pids: number[]): Promise<Output<'task attach'>> {
  const { caller } = context;
  const processes = pids.flatMap((pid) => identifyFor(caller, pid) ?? []);
  if (processes.length === 0) throw new LaybyError('not_allowed', "layby cannot see the caller's process.");
  const receipt = await sendTaskRequest('attach', { id, processes }, context);
  return { ...receipt, attachment: caller.request, path: worktree };
}

export const attachHandlers: Handlers<typeof attachOperations> = {
  async 'task path'({ id: prefix }, context) {
    const { id, worktree } = taskWithWorktree(context, prefix, 'found');
    return { task_id: id, path: worktree };
  },

  'task attach': async ({ id }, context) => attach(context, attachableTask(context, id), [context.caller.pid]),

  async 'task enter'({ id, shell, pid }, context) {
    const task = attachableTask(context, id);
    // Before its agent is stopped for nothing.
    if (!shell) await requireConversation(context, task);
    if (task.running) context.progress({ text: `Stopping the ${task.running.kind} of ${task.id}.` });
    const attached = await attach(context, task, [context.caller.pid, pid]);
    return { ...attached, ...(await sessionFor(context, attached.task, shell, pid)) };
  },

  async 'task detach'({ id: prefix, attachment, hand_back }, context) {
    const { engine, caller } = context;
    const found = engine.view.find('task', prefix).value;
    requireLocalTask(engine, found, 'detached from');
    const refusal = found.attached?.id !== attachment && refuseAttached(found);
    if (refusal) throw LaybyError.from(refusal);
    await detach(engine, found);
    const { task_id: id, task } = await taskHandlers['task show']({ id: found.id }, context);
    const answer = hand_back && handBackAnswer(task);
    if (!answer) return { task_id: id, task, handed_back: hand_back && caller.outages.length > 0 && !task.action };
    return { ...(await taskHandlers['task resolve']({ id, ...answer }, context)), handed_back: true };
  },
};

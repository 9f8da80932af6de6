import type { z } from 'zod';
import { LaybyError } from '../../domain/errors';
import { describeLine } from '../../domain/landing/describe';
import type { Line } from '../../domain/landing/line';
import { setFields } from '../../domain/set-fields';
import { describeAction, describeTask } from '../../domain/task/describe';
import { isFinished, type Task, taskRow } from '../../domain/task/task';
import { addEvent } from '../../domain/task/timeline';
import { oneLine } from '../../domain/text';
import { lineOf, tellLine } from '../../engine/landing/lines';
import type { Output } from '../../operations';
import type { landingOperations } from '../../operations/landing';
import type { Context } from '../context';
import { taskHandlers } from '../tasks/handlers';
import { restartTask } from '../tasks/restart';
import { type Chosen, chooseTasks } from './choose';

type LandInput = z.output<(typeof landingOperations)['land']['input']>;

async function sendToLines(chosen: Chosen[], squash: boolean, context: Context): Promise<void> {
  const { engine, sender } = context;
  const sent = chosen.flatMap(({ task, destination }) => (destination ? { ...task, ...destination } : []));
  for (const line of new Set(sent.map((task) => lineOf(task).id))) {
    const tasks = sent.filter((task) => lineOf(task).id === line);
    await tellLine(engine, tasks[0] as Task, { do: 'expect', tasks: tasks.map(({ id }) => id) });
  }
  const since = Date.now();
  // One after the other, so that each finds the tasks that it builds on open.
  for (const [index, { id, base, repo }] of sent.entries()) {
    await restartTask(id, context, {
      isRepeat: ({ landing }) => landing !== undefined,
      change(state) {
        const landing = { squash, by: sender.by, since: since + index / sent.length, repairs: 0 };
        const waiting = { reason: 'landing', until: null, detail: `on ${base}` } as const;
        state.stage = 'land';
        setFields(state.task, { base, repo, landing, waiting, landed: undefined });
        addEvent(state.task, { type: 'landing', base, ...sender });
      },
    });
  }
}

/** Typing `land` again says that the person has cleared the way. */
async function resumeStopped(chosen: Chosen[], context: Context): Promise<void> {
  if (context.caller.outages.length > 0) return;
  for (const { id, status, action } of chosen.map(({ task }) => task)) {
    if (status !== 'needs_human' || (action?.cause !== 'base_red' && action?.cause !== 'cannot_land')) continue;
    await taskHandlers['task resolve']({ id, choice: 'resume', opened_at: action.opened_at }, context).catch((error) =>
      // It has been answered meanwhile.
      error instanceof LaybyError && error.kind === 'not_allowed' ? undefined : Promise.reject(error),
    );
  }
}

/** Whether it waits for a person, or builds on a task that does. */
function isStuck(task: Task, context: Context): boolean {
  const earlier = task.waiting?.reason === 'landing' ? task.after : [];
  return (
    task.action !== null ||
    earlier.some((id) => [context.engine.view.get('task', id)].some((other) => other && isStuck(other, context)))
  );
}

const linesOf = (tasks: Task[], { engine }: Context): Line[] =>
  engine.view
    .entries('landing')
    .flatMap(({ open, value }) =>
      open && tasks.some(({ git_dir, base }) => git_dir === value.git_dir && base === value.base) ? value : [],
    );

function progressOf(tasks: Task[], context: Context): string {
  const moving = tasks.filter((task) => !isFinished(task) && !task.action);
  const repairs = moving
    .filter(({ status }) => status !== 'delivering')
    .map((task) => `${task.id} ${describeTask(task)}`);
  const count = `${tasks.filter(({ landed }) => landed).length} of ${tasks.length} landed`;
  return oneLine([count, ...linesOf(moving, context).map(describeLine), ...repairs].join(' · '), 300);
}

function whyNotLanded({ id, action, status, events, waiting }: Task): string {
  if (action) return `${id} needs you (${describeAction(action)}): ${action.reason}`;
  const reason = events.findLast(({ type }) => type === 'not_landed')?.reason;
  return `${id} has not landed: ${waiting ? `it waits to land ${waiting.detail}` : status === 'closed' ? 'it was closed' : reason}.`;
}

export async function land({ ids, squash, onto, wait, timeout }: LandInput, context: Context): Promise<Output<'land'>> {
  const { engine, caller, signal, progress } = context;
  const chosen = await chooseTasks(ids, onto, context);
  await resumeStopped(chosen, context);
  await sendToLines(chosen, squash, context);
  const current = (): Task[] =>
    chosen.map(({ task, destination }) =>
      task.landed?.by_hand && !destination ? task : (engine.view.get('task', task.id) ?? task),
    );
  const outcomeOf = (tasks: Task[]): Output<'land'> => ({
    tasks: tasks.map(taskRow),
    landed: tasks.flatMap(({ id, landed }) => (landed ? id : [])),
  });
  if (!wait) return outcomeOf(current());

  let lastText = '';
  function settled(): Task[] | undefined {
    const tasks = current();
    const isTidying = linesOf(tasks, context).some(({ batch, doing }) => doing && batch.length === 0);
    if (!isTidying && tasks.every((task) => isFinished(task) || isStuck(task, context))) return tasks;
    const text = progressOf(tasks, context);
    if (text !== lastText) progress({ text });
    lastText = text;
    return undefined;
  }
  const deadline = timeout === undefined ? undefined : caller.startedAt + timeout;
  const tasks = await engine.view.until(['task', 'landing'], settled, { signal, deadline });
  if (!tasks)
    throw new LaybyError('deadline', 'The landing is still under way, and goes on.', {
      recovery: 'layby review',
      fields: outcomeOf(current()),
    });
  const left = tasks.filter(({ landed }) => !landed);
  if (left.length === 0) return outcomeOf(tasks);
  const asks = left.some((task) => isStuck(task, context));
  throw new LaybyError('not_allowed', left.map(whyNotLanded).join('\n'), {
    code: asks ? 'NEEDS_HUMAN' : 'NOT_LANDED',
    recovery: asks ? 'layby inbox' : 'layby review',
    fields: outcomeOf(tasks),
  });
}

import type { z } from 'zod';
import { LaybyError } from '../../domain/errors';
import { describeLine } from '../../domain/landing/describe';
import type { Destination, Landing } from '../../domain/landing/landing';
import { entryOf, type Line, type LinePlace } from '../../domain/landing/line';
import { setFields } from '../../domain/set-fields';
import { describeAction, describeTask } from '../../domain/task/describe';
import { isFinished, type Task, taskRow } from '../../domain/task/task';
import { addEvent } from '../../domain/task/timeline';
import { oneLine } from '../../domain/text';
import { lineOf, tellLine } from '../../engine/landing/lines';
import type { Output } from '../../operations';
import type { landingOperations } from '../../operations/landing';
import type { Context } from '../context';
import { sendTaskRequest, taskHandlers } from '../tasks/handlers';
import { restartTask } from '../tasks/restart';
import { type Chosen, chooseTasks, refusalOf } from './choose';

type LandInput = z.output<(typeof landingOperations)['land']['input']>;

function sendToLine({ task, destination }: Chosen, landing: Landing, context: Context): Promise<void> {
  const { base } = destination as Destination;
  return restartTask(task.id, context, {
    // Another `land` may have been quicker.
    isRepeat: (now) => now.landing !== undefined || (now.landed !== undefined && now.landed.at !== task.landed?.at),
    change(state) {
      const waiting = { reason: 'landing', until: null, detail: `on ${base}` } as const;
      state.stage = 'land';
      setFields(state.task, { ...destination, landing, waiting, landed: undefined });
      addEvent(state.task, { type: 'landing', base, ...context.sender });
    },
  });
}

async function sendToLines(chosen: Chosen[], squash: boolean, context: Context): Promise<void> {
  const { engine, sender } = context;
  const sent = chosen.filter(({ destination }) => destination);
  const placeOf = ({ task, destination }: Chosen): LinePlace => lineOf({ ...task, ...destination });
  for (const place of new Map(sent.map(placeOf).map((each) => [each.id, each])).values()) {
    const tasks = sent.flatMap((each) => (placeOf(each).id === place.id ? each.task.id : []));
    await tellLine(engine, place, { do: 'expect', tasks });
  }
  const since = Date.now();
  // One after the other, so that each finds the tasks that it builds on open.
  for (const [index, each] of sent.entries()) {
    const landing = { squash, by: sender.by, since: since + index / sent.length, repairs: 0 };
    each.refusal = await sendToLine(each, landing, context).then(() => undefined, refusalOf);
    if (!engine.view.get('task', each.task.id)?.landing)
      await tellLine(engine, placeOf(each), { do: 'pass', task: each.task.id });
  }
}

/** Typing `land` again says that the person has cleared the way. */
async function resumeStopped(chosen: Chosen[], squash: boolean, context: Context): Promise<void> {
  if (context.caller.outages.length > 0) return;
  // A task takes a second request with the same id for a repeat.
  const apart = { ...context, sender: { ...context.sender, request: `${context.sender.request}-squash` } };
  const unlessTooLate = (error: unknown): unknown =>
    error instanceof LaybyError && error.kind === 'not_allowed' ? undefined : Promise.reject(error);
  for (const { id, landing, action } of chosen.map(({ task }) => task)) {
    if (squash && landing && !landing.squash) await sendTaskRequest('squash', { id }, apart).catch(unlessTooLate);
    if (action?.cause !== 'base_red' && action?.cause !== 'cannot_land') continue;
    await taskHandlers['task resolve']({ id, choice: 'resume', opened_at: action.opened_at }, context).catch(
      unlessTooLate,
    );
  }
}

/** Whether it waits for a person, or in line for a task that does. */
function isStuck(task: Task, context: Context): boolean {
  const { view } = context.engine;
  const line = task.waiting?.reason === 'landing' ? view.get('landing', lineOf(task).id) : undefined;
  const needed = (line && entryOf(line, task.id)?.needs)?.flatMap((id) => view.get('task', id) ?? []) ?? [];
  return task.action !== null || needed.some((other) => isStuck(other, context));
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
  const busy = linesOf(moving, context).filter(({ batch }) => batch.length > 0);
  const count = `${tasks.filter(({ landed }) => landed).length} of ${tasks.length} landed`;
  return oneLine([count, ...busy.map(describeLine), ...repairs].join(' · '), 300);
}

function whyNotLanded({ id, action, status, events, waiting }: Task): string {
  if (action) return `${id} needs you (${describeAction(action)}): ${action.reason}`;
  const reason = events.findLast(({ type }) => type === 'not_landed')?.reason;
  return `${id} has not landed: ${waiting ? `it waits to land ${waiting.detail}` : status === 'closed' ? 'it was closed' : reason}.`;
}

export async function land({ ids, squash, onto, wait, timeout }: LandInput, context: Context): Promise<Output<'land'>> {
  const { engine, caller, signal, progress } = context;
  const chosen = await chooseTasks(ids, onto, context);
  await resumeStopped(chosen, squash, context);
  await sendToLines(chosen, squash, context);
  const current = (): Task[] =>
    chosen.map(({ task, destination }) =>
      task.landed?.by_hand && !destination ? task : (engine.view.get('task', task.id) ?? task),
    );
  const outcomeOf = (tasks: Task[]): Output<'land'> => ({
    tasks: tasks.map(taskRow),
    landed: tasks.flatMap(({ id, landed }) => (landed ? id : [])),
  });
  const refusals = new Map(chosen.flatMap(({ task, refusal }) => (refusal ? [[task.id, refusal]] : [])));
  const notLanded = (left: Task[], tasks: Task[]): LaybyError => {
    const asks = left.some((task) => isStuck(task, context));
    const why = (task: Task): string => `${task.id} has not landed: ${refusals.get(task.id)}`;
    return new LaybyError(
      'not_allowed',
      left.map((task) => (refusals.has(task.id) ? why : whyNotLanded)(task)).join('\n'),
      {
        code: asks ? 'NEEDS_HUMAN' : 'NOT_LANDED',
        recovery: asks ? 'layby inbox' : 'layby review',
        fields: outcomeOf(tasks),
      },
    );
  };
  if (!wait && refusals.size > 0)
    throw notLanded(
      current().filter(({ id }) => refusals.has(id)),
      current(),
    );
  if (!wait) return outcomeOf(current());

  let lastText = '';
  function settled(): Task[] | undefined {
    const tasks = current();
    const isTidying = linesOf(tasks, context).some(({ batch, doing }) => doing && batch.length === 0);
    if (!isTidying && tasks.every((task) => isFinished(task) || refusals.has(task.id) || isStuck(task, context)))
      return tasks;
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
  const left = tasks.filter(({ id, landed }) => !landed || refusals.has(id));
  if (left.length > 0) throw notLanded(left, tasks);
  return outcomeOf(tasks);
}

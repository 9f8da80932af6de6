// What each operator's signal does to a task. The refusals are in src/domain/task/refusals.ts.

import { condition } from '@temporalio/workflow';
import type { Failure } from '../../domain/errors';
import { describeLimits } from '../../domain/quota/budget';
import { notAllowed, type RequestSender, TEMPORAL_OPERATOR } from '../../domain/requests';
import { setFields } from '../../domain/set-fields';
import { stepInput } from '../../domain/task/activity-inputs';
import { refuseAttached } from '../../domain/task/attachment';
import { freshBudgets } from '../../domain/task/budgets';
import { describeWaiting } from '../../domain/task/describe';
import { addNote, answerPrefix } from '../../domain/task/notes';
import {
  refuseEdit,
  refuseFinished,
  refusePark,
  refuseResolve,
  refuseResume,
  refuseSwap,
} from '../../domain/task/refusals';
import type { TaskRequests } from '../../domain/task/state';
import { adoptSettings } from '../../domain/task/state';
import type { Choice } from '../../domain/task/task';
import { isFinished } from '../../domain/task/task';
import { changedFields, textOf } from '../../domain/task/text-changes';
import { addEvent } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { shortActivity } from '../common/activities';
import { onCancelRequest } from '../common/cancellation';
import { replaysFirstRelease } from '../common/first-release';
import { acceptRequests } from '../common/requests';
import { expectEdits } from './attach';
import { Interruption, type TaskContext } from './context';
import { say } from './notes';

type Handler<Name extends keyof TaskRequests> = (
  context: TaskContext,
  request: TaskRequests[Name] & RequestSender,
) => Promise<Failure | undefined>;

const cancel: Handler<'cancel'> = async (context, { by }) => {
  if (context.task.attached) return refuseAttached(context.task);
  context.interruption = new Interruption('close', by);
  await condition(() => isFinished(context.task));
  return context.task.status === 'closed' ? undefined : refuseFinished(context.task);
};

const park: Handler<'park'> = async (context, { now, by, reason, cause = 'by_hand' }) => {
  const { task } = context;
  const refusal = refusePark(task, now);
  if (refusal) return refusal;
  if (context.interruption?.kind === 'close' && !replaysFirstRelease())
    return notAllowed(`The task ${task.id} is closing.`);
  const { waiting } = task;
  const during = waiting
    ? ` while waiting for ${describeWaiting(waiting.reason)}${waiting.detail ? `: ${waiting.detail}` : '.'}`
    : '.';
  context.interruption = new Interruption('park', by, {
    reason: reason ?? `Parked by ${by}${during}`,
    until: waiting?.until ?? null,
    cause,
  });
  await condition(() => task.action !== null || isFinished(task));
  return refuseFinished(task);
};

const attach: Handler<'attach'> = async (context, { processes, request, by }) => {
  const { task } = context;
  if (task.attached) return refuseAttached(task);
  // An open action stays as it is, with its choices.
  const reason = `Parked by ${by}, to work on it by hand.`;
  task.attached = { id: request, by, at: iso(), processes };
  const refusal = task.action ? undefined : await park(context, { now: true, reason, request, by });
  if (refusal) task.attached = undefined;
  else {
    expectEdits(context);
    addEvent(task, { type: 'attached', by });
  }
  return refusal;
};

const detach: Handler<'detach'> = async ({ task }, { attachment, by }) => {
  if (task.attached?.id !== attachment) return undefined;
  task.attached = undefined;
  addEvent(task, { type: 'detached', by });
  return undefined;
};

const edit: Handler<'edit'> = async ({ state, task }, request) => {
  const refusal = refuseEdit(task);
  if (refusal) return refusal;
  const before = textOf(task);
  const { title = task.title, body = task.body, accept = task.accept, by } = request;
  const fields = changedFields(before, setFields(task, { title, body, accept }));
  if (fields.length === 0) return undefined;
  state.textBeforeEdit ??= before;
  state.awaitsCommit = false;
  addEvent(task, { type: 'edited', by, fields });
  return undefined;
};

const swap: Handler<'swap'> = async (context, request) => {
  const { state, task } = context;
  const roles = (['developer', 'reviewer'] as const).filter((role) => (request[role] ?? task[role]) !== task[role]);
  if (refuseSwap(task) || roles.length === 0) return refuseSwap(task);
  const { profiles } = await shortActivity('freeze the new profiles').freezeProfiles(
    task.id,
    roles.map((role) => request[role] as string),
  );
  // A run may have started meanwhile.
  if (refuseSwap(task)) return refuseSwap(task);

  const changes = roles.map((role) => ({ role, from: task[role], to: request[role] as string }));
  setFields(state.profiles, profiles);
  for (const { role, to } of changes) task[role] = to;
  addEvent(task, { type: 'reassigned', by: request.by, ...changes[0], changes });
  if (roles.includes(state.stage === 'review' ? 'reviewer' : 'developer'))
    setFields(state, { backoff: undefined, backoffsInRow: 0 });
  context.nudges++;
  return undefined;
};

const squash: Handler<'squash'> = async ({ task }) => {
  if (task.landing) task.landing.squash = true;
  return undefined;
};

async function refreezeRepoSettings({ state }: TaskContext): Promise<void> {
  if (replaysFirstRelease()) return;
  const settings = await shortActivity('read layby.yaml').refreezeRepoSettings(stepInput(state));
  if (settings) adoptSettings(state, settings);
}

/** Freezes the edited text, layby.yaml and the current profiles, and resets every budget except the rounds. */
async function refreeze(context: TaskContext): Promise<void> {
  const { state, task } = context;
  const { profiles, limits } = await shortActivity('freeze the profiles').freezeProfiles(task.id, [
    task.developer,
    task.reviewer,
  ]);
  await refreezeRepoSettings(context);
  const edited = state.textBeforeEdit ? changedFields(state.textBeforeEdit, task) : [];
  const redefined = Object.entries(profiles).some(([name, { digest }]) => state.profiles[name]?.digest !== digest);
  const fields = redefined ? [...edited, 'profiles'] : edited;
  if (fields.length > 0) addEvent(task, { type: 'snapshot_refrozen', fields });
  if (edited.length > 0) for (const conversation of Object.values(state.conversations)) conversation.briefed = false;
  setFields(state, {
    ...freshBudgets(limits),
    profiles,
    limits: { ...state.limits, ...limits },
    textBeforeEdit: undefined,
  });
}

const adjust: Handler<'adjust'> = async (context, { priority, limits = {}, by }) => {
  const { task } = context;
  const { [task.id]: own, ...above } = limits;
  setFields(task, { priority: priority ?? task.priority, ...own });
  for (const [id, raised] of Object.entries(above))
    task.raised = { ...task.raised, [id]: { ...task.raised?.[id], ...raised } };
  for (const [id, given] of Object.entries(limits))
    for (const name of Object.keys(given)) task.limits_set_at = { ...task.limits_set_at, [`${id} ${name}`]: iso() };
  const reason = priority ?? Object.values(limits).map(describeLimits).join(', ');
  addEvent(task, { type: 'edited', by, fields: [priority ? 'priority' : 'budget'], reason });
  context.nudges++;
  return undefined;
};

const resolve: Handler<'resolve'> = async (context, { choice, note, opened_at, ...sender }) => {
  const { state, task } = context;
  const { action } = task;
  const refusal = refuseResolve(task, choice, note, opened_at);
  if (refusal) return refusal;
  const resumes = choice === 'resume' || choice === 'retry';
  if (resumes) await refreeze(context);
  if (choice === 'resume') state.pendingResume = { at: Date.now(), sawWait: Boolean(action?.until) };
  const prefixes: Partial<Record<Choice, string>> = {
    answer: answerPrefix(action?.reason ?? ''),
    revise: 'Of an earlier plan, they said: ',
    close: 'When they closed the task, they said: ',
  };
  if (note) addNote(state, (prefixes[choice] ?? '') + note, { by: sender.by });
  if (choice === 'close') return cancel(context, sender);
  addEvent(task, { type: resumes ? 'resumed' : 'resolved', by: sender.by, choice, note: note && clip(note, 200) });
  task.action = null;
  context.answer = { choice, note, by: sender.by };
  return undefined;
};

const resume: Handler<'resume'> = async (context, request) => {
  const { state, task } = context;
  const refusal = refuseResume(task);
  if (refusal) return refusal;
  if (task.action) return resolve(context, { ...request, choice: 'resume' });
  await refreeze(context);
  if (request.note) addNote(state, request.note, { by: request.by });
  addEvent(task, { type: 'resumed', by: request.by, note: request.note && clip(request.note, 200) });
  state.pendingResume = { at: Date.now(), isForNow: true };
  task.waiting = null;
  context.nudges++;
  return undefined;
};

export function acceptOperators(context: TaskContext): void {
  const bound =
    <Name extends keyof TaskRequests>(
      handler: Handler<Name>,
    ): ((request: TaskRequests[Name] & RequestSender) => Promise<Failure | undefined>) =>
    async (request) => {
      try {
        return refuseFinished(context.task) ?? (await handler(context, request));
      } finally {
        context.publish();
      }
    };
  onCancelRequest(() => {
    context.interruption = new Interruption('close', TEMPORAL_OPERATOR);
  });
  acceptRequests<TaskRequests>(context.state.verdicts, {
    cancel: bound<'cancel'>(cancel),
    park: bound<'park'>(park),
    edit: bound<'edit'>(edit),
    swap: bound<'swap'>(swap),
    adjust: bound<'adjust'>(adjust),
    resume: bound<'resume'>(resume),
    resolve: bound<'resolve'>(resolve),
    attach: bound<'attach'>(attach),
    detach: bound<'detach'>(detach),
    say: bound<'say'>(say),
    squash: bound<'squash'>(squash),
  });
}

// What each operator's signal does to a task. The refusals are in src/domain/task-refusals.ts.
import { condition } from '@temporalio/workflow';
import type { Failure } from '../../domain/errors';
import { notAllowed, type Signed, TEMPORAL_OPERATOR } from '../../domain/requests';
import { isFinished, type TaskText } from '../../domain/task';
import { freshBudgets } from '../../domain/task-budgets';
import { addEvent, addNote } from '../../domain/task-ledger';
import {
  refuseEdit,
  refuseFinished,
  refusePark,
  refuseResolve,
  refuseResume,
  refuseSwap,
} from '../../domain/task-refusals';
import type { TaskRequests, TaskState } from '../../domain/task-state';
import { clip } from '../../domain/text';
import { quick } from '../kit/activities';
import { onCancelRequest } from '../kit/cancellation';
import { replaysFirstRelease } from '../kit/released';
import { acceptRequests } from '../kit/requests';
import { Interruption, type Job } from './job';

type Handler<Name extends keyof TaskRequests> = (
  job: Job,
  request: TaskRequests[Name] & Signed,
) => Promise<Failure | undefined>;

const TEXT_FIELDS = ['title', 'body', 'accept'] as const;

const differing = (a: TaskText, b: TaskText): string[] =>
  TEXT_FIELDS.filter((field) => JSON.stringify(a[field]) !== JSON.stringify(b[field]));

const cancel: Handler<'cancel'> = async (job, { by }) => {
  job.interruption = new Interruption('close', by);
  await condition(() => isFinished(job.task));
  return job.task.status === 'closed' ? undefined : refuseFinished(job.task);
};

const park: Handler<'park'> = async (job, { now, by, reason }) => {
  const { task } = job;
  const refusal = refusePark(task, now);
  if (refusal) return refusal;
  if (job.interruption?.kind === 'close' && !replaysFirstRelease())
    return notAllowed(`The task ${task.id} is closing.`);
  const { waiting } = task;
  const during = waiting ? ` while waiting (${waiting.reason})${waiting.detail ? `: ${waiting.detail}` : '.'}` : '.';
  job.interruption = new Interruption('park', by, {
    reason: reason ?? `Parked by ${by}${during}`,
    until: waiting?.until ?? null,
  });
  await condition(() => task.action !== null || isFinished(task));
  return refuseFinished(task);
};

const edit: Handler<'edit'> = async ({ state, task }, request) => {
  const refusal = refuseEdit(task);
  if (refusal) return refusal;
  const before = { title: task.title, body: task.body, accept: task.accept };
  const { title = task.title, body = task.body, accept = task.accept, by } = request;
  const fields = differing(before, Object.assign(task, { title, body, accept }));
  if (fields.length === 0) return undefined;
  state.unedited ??= before;
  state.awaitsCommit = false;
  addEvent(task, 'edited', { by, fields });
  return undefined;
};

const swap: Handler<'swap'> = async (job, request) => {
  const { state, task } = job;
  const roles = (['developer', 'reviewer'] as const).filter((role) => (request[role] ?? task[role]) !== task[role]);
  if (refuseSwap(task) || roles.length === 0) return refuseSwap(task);
  const { profiles } = await quick('freeze the new profiles').freezeProfiles(
    task.id,
    roles.map((role) => request[role] as string),
  );
  // A run may have started meanwhile.
  if (refuseSwap(task)) return refuseSwap(task);

  const changes = roles.map((role) => ({ role, from: task[role], to: request[role] as string }));
  Object.assign(state.profiles, profiles);
  for (const { role, to } of changes) task[role] = to;
  addEvent(task, 'reassigned', { by: request.by, ...changes[0], changes });
  if (roles.includes(state.stage === 'review' ? 'reviewer' : 'developer'))
    Object.assign(state, { pause: undefined, strikes: 0 });
  job.nudges++;
  return undefined;
};

/** Takes the edited text and the profiles as they are now, and gives every budget but the rounds afresh. */
async function refreeze(job: Job): Promise<void> {
  const { state, task } = job;
  const { profiles, limits } = await quick('freeze the profiles').freezeProfiles(task.id, [
    task.developer,
    task.reviewer,
  ]);
  const edited = state.unedited ? differing(state.unedited, task) : [];
  const redefined = Object.entries(profiles).some(([name, { digest }]) => state.profiles[name]?.digest !== digest);
  const fields = redefined ? [...edited, 'profiles'] : edited;
  if (fields.length > 0) addEvent(task, 'snapshot_refrozen', { fields });
  if (edited.length > 0) for (const conversation of Object.values(state.conversations)) conversation.briefed = false;
  Object.assign(state, freshBudgets(limits), { profiles, limits: { ...state.limits, ...limits }, unedited: undefined });
}

function force(state: TaskState): void {
  state.force = true;
  state.forcedAt = Date.now();
}

const resolve: Handler<'resolve'> = async (job, { choice, note, opened_at, ...signed }) => {
  const { state, task } = job;
  const { action } = task;
  const refusal = refuseResolve(task, choice, note, opened_at);
  if (refusal) return refusal;
  if (choice === 'close') return cancel(job, signed);
  const resumes = choice === 'resume' || choice === 'retry';
  if (resumes) await refreeze(job);
  if (choice === 'resume') force(state);
  const asked = choice === 'answer' ? `Asked "${clip(action?.reason ?? '', 500)}", they answered: ` : '';
  if (note && choice !== 'revise') addNote(state, asked + note);
  addEvent(task, resumes ? 'resumed' : 'resolved', { by: signed.by, choice, note: note && clip(note, 200) });
  task.action = null;
  job.answer = { choice, note, by: signed.by };
  return undefined;
};

const resume: Handler<'resume'> = async (job, request) => {
  const { state, task } = job;
  const refusal = refuseResume(task);
  if (refusal) return refusal;
  if (task.action) return resolve(job, { ...request, choice: 'resume' });
  await refreeze(job);
  if (request.note) addNote(state, request.note);
  addEvent(task, 'resumed', { by: request.by, note: request.note && clip(request.note, 200) });
  force(state);
  task.waiting = null;
  job.nudges++;
  return undefined;
};

export function acceptOperators(job: Job): void {
  const bound =
    <Name extends keyof TaskRequests>(
      handler: Handler<Name>,
    ): ((request: TaskRequests[Name] & Signed) => Promise<Failure | undefined>) =>
    async (request) => {
      try {
        return refuseFinished(job.task) ?? (await handler(job, request));
      } finally {
        job.publish();
      }
    };
  onCancelRequest(() => {
    job.interruption = new Interruption('close', TEMPORAL_OPERATOR);
  });
  acceptRequests<TaskRequests>(job.state.verdicts, {
    cancel: bound<'cancel'>(cancel),
    park: bound<'park'>(park),
    edit: bound<'edit'>(edit),
    swap: bound<'swap'>(swap),
    resume: bound<'resume'>(resume),
    resolve: bound<'resolve'>(resolve),
  });
}

// A task's way through a landing line. The line's rule is in src/domain/landing/advance.ts.

import { uuid4 } from '@temporalio/workflow';
import { type Landing, reasonToAsk, reasonToStay } from '../../domain/landing/landing';
import type { Joining, LineCommand, Standing } from '../../domain/landing/line';
import { setFields } from '../../domain/set-fields';
import { stepInput } from '../../domain/task/activity-inputs';
import { unreadNotes } from '../../domain/task/notes';
import type { Stage } from '../../domain/task/state';
import type { Task, TaskStatus } from '../../domain/task/task';
import { clip, counted } from '../../domain/text';
import { activityUntilDone, longActivity, shortActivity } from '../common/activities';
import { waitUntil } from '../common/signals';
import { askPerson, askPersonUnless } from './ask-person';
import { commitEdits } from './commit';
import { Interruption, type TaskContext } from './context';
import { repairRound } from './deliver-steps';
import { releaseEverything } from './resources';
import { mergeBaseIn, prepareWorktree } from './workspace';

type Landed = Extract<Standing, { state: 'landed' }>;

function tellLine({ task: { host, git_dir, base } }: TaskContext, command: LineCommand): Promise<Standing | undefined> {
  return activityUntilDone(`${command.do}: the line for ${base}`).tellLine({ host, git_dir, base }, command);
}

/** Takes the task out of line, unless it has landed meanwhile. */
async function withdraw(context: TaskContext): Promise<Landed | undefined> {
  for (;;) {
    const seenNudges = context.nudges;
    const standing = await tellLine(context, { do: 'withdraw', task: context.task.id });
    if (standing?.state !== 'waiting') return standing as Landed | undefined;
    await waitUntil(() => context.nudges !== seenNudges);
  }
}

/** Waits for a nudge, or until one of the other tasks has one of these statuses, and returns that task. */
async function waitInLine(
  context: TaskContext,
  seenNudges: number,
  others: string[],
  status: TaskStatus[],
): Promise<Task | undefined> {
  const watches = others.map((id) => context.publisher.watch('task', id, { where: { status } }));
  const matched = (): Task | undefined => watches.find(({ match }) => match)?.match?.value;
  const detail = `on ${context.task.base}${others.length > 0 ? `, after ${others.join(' and ')}` : ''}`;
  try {
    await context.wait(
      { reason: 'landing', until: null, detail },
      () => context.nudges !== seenNudges || matched() !== undefined,
    );
    return matched();
  } finally {
    for (const watch of watches) watch.stop();
  }
}

async function repair(
  context: TaskContext,
  landing: Landing,
  standing: Extract<Standing, { state: 'conflict' | 'failed' }>,
): Promise<Stage> {
  const { state, task } = context;
  const [problem, log] =
    standing.state === 'conflict'
      ? [`It conflicts with ${task.base}, in ${standing.files.join(', ')}.`]
      : [`Together with ${task.base} as it is now, ${standing.failure}`, standing.log];
  if (landing.repairs >= state.limits.repairs && !landing.isOwedRepair) {
    const reason = `${problem} Its developer has had ${counted(landing.repairs, 'round')} to make it land (limits.repairs).`;
    await askPerson(context, { type: 'attempts_exhausted', reason, log });
    setFields(landing, { repairs: 0, isOwedRepair: true });
    state.mayHaveEditsInLine = true;
    return 'land';
  }
  // The worktree may have been pruned, and is set up best before it has conflicts.
  if (!(await prepareWorktree(context))) return 'land';
  const beforeMerge = { head: task.head, base_commit: task.base_commit };
  const conflict = await mergeBaseIn(context);
  if (conflict) landing.beforeMerge = beforeMerge;
  setFields(landing, { repairs: landing.repairs + 1, isOwedRepair: undefined });
  context.event({ type: 'landing_failed', repair: landing.repairs, reason: clip(problem, 300) });
  if (conflict) return repairRound(context, conflict);
  if (standing.state === 'conflict') return 'check';
  const text = `This work was approved, but cannot land. ${problem} By itself, ${task.base} passes. It is now merged into your branch: make the two work together.${log ? ' The end of the output:' : ''}`;
  return repairRound(context, { heading: 'The check fails with the base merged in', text, file: log });
}

/** Ends the task with its work left for a person. */
async function stay(context: TaskContext, reason: string): Promise<Stage> {
  const landed = await withdraw(context);
  if (landed) return recordLanding(context, landed);
  context.event({ type: 'not_landed', reason });
  return 'done';
}

async function recordLanding(context: TaskContext, { commit, at }: Landed): Promise<Stage> {
  const { state, task } = context;
  task.landed = { commit, at };
  context.event({ type: 'landed', base: task.base, commit });
  const kept = await longActivity('remove the worktree and the branch')
    .clearLanded(stepInput(state))
    .catch(context.recordFailure('cleanup_failed'));
  if (kept) context.event({ type: 'branch_kept', reason: clip(kept, 300) });
  // It is too late for an operator's cancel or park.
  context.interruption = undefined;
  return 'done';
}

async function respond(context: TaskContext, landing: Landing, tip: string, joining: Joining): Promise<Stage> {
  const { state, task } = context;
  const seenNudges = context.nudges;
  const standing = (await tellLine(context, { do: 'join', joining })) as Standing;
  task.waiting = null;
  if (standing.state === 'landed') return recordLanding(context, standing);
  if (standing.state === 'waiting') {
    const other = await waitInLine(context, seenNudges, joining.needs, ['done', 'closed']);
    return other?.status === 'closed' ? stay(context, `it builds on ${other.id}, which was closed`) : 'land';
  }
  if (standing.state === 'conflict' && standing.behind) {
    const other = await waitInLine(context, seenNudges, [standing.behind], ['needs_human', 'done', 'closed']);
    if (!other) return 'land';
    state.landingAttempt = undefined;
    return other.status === 'needs_human' ? repair(context, landing, standing) : 'land';
  }
  // A commit that was made during the check may have fixed the base.
  if (standing.state === 'base_red' && standing.tip === tip) {
    const reason = `${task.base} is red by itself, so nothing can land on it: ${standing.failure} Fix it, then resume. Work that fixes it can land alone.`;
    const question = { type: 'policy_escalation', cause: 'base_red', reason, log: standing.log } as const;
    // The line takes it up again once other work has made the base green.
    if (!(await askPersonUnless(context, question, () => context.nudges !== seenNudges))) {
      context.event({ type: 'withdrawn', action: question.type });
      return 'land';
    }
  }
  state.landingAttempt = undefined;
  if (standing.state === 'blocked')
    await askPerson(context, { type: 'policy_escalation', cause: 'cannot_land', reason: standing.reason });
  return standing.state === 'conflict' || standing.state === 'failed' ? repair(context, landing, standing) : 'land';
}

async function stepInLine(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  task.landing ??= { squash: false, since: Date.now(), repairs: 0 };
  const { landing, head: reviewed } = task;
  await releaseEverything(context);
  const needsPerson = reasonToAsk(task);
  if (needsPerson) return stay(context, needsPerson);
  state.pendingResume = undefined;
  if (state.mayHaveEditsInLine) {
    state.mayHaveEditsInLine = false;
    if (!(await commitEdits(context))) return 'develop';
    if (task.head !== reviewed) return 'check';
  }

  task.waiting = { reason: 'landing', until: null, detail: `on ${task.base}` };
  const readiness = await shortActivity('read the branch').readReadiness(stepInput(state));
  const { head, base_commit, needs } = readiness;
  if (state.landingAttempt === undefined) {
    // A person who lands a branch means its own commits too. Without one, nothing lands that was not reviewed.
    setFields(task, { head, base_commit });
    if (head !== reviewed && !landing.by) return 'check';
  }
  const reason = reasonToStay(task, readiness);
  if (reason) return stay(context, reason);
  context.throwIfInterrupted();
  state.landingAttempt ??= uuid4();
  return respond(context, landing, readiness.tip, {
    task: task.id,
    attempt: state.landingAttempt,
    since: landing.since,
    head,
    base_commit,
    squash: landing.squash,
    needs,
    retries: state.limits.check_retries,
  });
}

/** One step on the way from an approved commit to the base. */
export async function land(context: TaskContext): Promise<Stage> {
  const { state, task } = context;
  try {
    if (unreadNotes(task).length > 0) context.interruption ??= new Interruption('note', 'layby');
    if (context.interruption?.kind === 'note') throw context.interruption;
    return await stepInLine(context);
  } catch (error) {
    // Whatever stops the task, its work must not land behind its back.
    const landed = await withdraw(context);
    if (landed) return recordLanding(context, landed);
    setFields(state, { landingAttempt: undefined, mayHaveEditsInLine: error instanceof Interruption });
    throw error;
  } finally {
    task.waiting = null;
  }
}

/** Call as the task ends. */
export async function leaveLine(context: TaskContext, ending: 'done' | 'closed'): Promise<'done' | 'closed'> {
  const { state, task } = context;
  if (!task.landing) return ending;
  const landed = task.landed ? undefined : await withdraw(context);
  if (landed) await recordLanding(context, landed);
  if (task.landed) await tellLine(context, { do: 'forget', task: task.id });
  // With that merge left unfinished, the diff would seem to undo all that the base has gained.
  if (task.landing.beforeMerge?.head === task.head) setFields(task, task.landing.beforeMerge);
  task.landing = undefined;
  state.landingAttempt = undefined;
  return task.landed ? 'done' : ending;
}

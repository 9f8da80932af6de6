// The check stage. A model run is paid for only once a failure has repeated itself.

import { setFields } from '../../domain/set-fields';
import { type BaseCheck, stepInput } from '../../domain/task/activity-inputs';
import type { PromptSection, Stage } from '../../domain/task/state';
import { changedFields, textOf } from '../../domain/task/text-changes';
import { clip } from '../../domain/text';
import { shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { askToAccept } from './accept';
import { countFailure } from './ask-person';
import { checkBase } from './base-check';
import { branchMoved } from './branch-moved';
import { commitEdits } from './commit';
import type { TaskContext } from './context';
import { countRepair } from './repairs';
import { runScript, type ScriptResult } from './runs';
import { fetchBase, prepareWorktree } from './workspace';

const ON_THE_BASE: Record<BaseCheck['result'], string> = {
  passed: ' It passes on the base.',
  failed: ' It fails on the base too.',
  unknown: '',
};

const IF_NOT_YOURS =
  'If this task is to fix that, fix it. If the task has nothing to do with the failure, change nothing and say why: a person is then asked. The end of its output on the base:';

/** Runs `check`, and again up to `retries` times while it fails. */
async function runCheck(context: TaskContext, script: string, retries: number): Promise<ScriptResult> {
  const first = await runScript(context, 'check', script);
  let last = first;
  for (let left = retries; left > 0 && last.failure && last.ending.ended !== 'lost' && !replaysFirstRelease(); left--)
    last = await runScript(context, 'check', script);
  if (first.failure && !last.failure) noteFlaky(context, first.log);
  return last;
}

function noteFlaky(context: TaskContext, log: string): void {
  context.event({ type: 'check_flaky' });
  const text = '`check` failed, and then passed on the same files. Judge whether this work is the cause. The failure:';
  context.state.forReviewer = [{ heading: 'The check is flaky', text, file: log }];
}

/** Takes in what a person may have done to a failing base. */
async function mergeFixedBase(context: TaskContext): Promise<void> {
  const { state, task } = context;
  await fetchBase(context);
  const merge = (): Promise<boolean> => shortActivity(`merge ${task.base} in`).mergeFixedBase(stepInput(state));
  if (await context.interruptible(merge)) context.event({ type: 'base_merged' });
}

function goOnDespite({ state }: TaskContext, failure: string, log: string): Stage {
  const text = `${failure} A person has let the work go on to its review all the same. The end of its output:`;
  setFields(state, { messages: [], forReviewer: [{ heading: 'The check fails', text, file: log }] });
  return 'review';
}

async function handleFailure(context: TaskContext, what: string, log: string, isUnchanged: boolean): Promise<Stage> {
  const { state, task } = context;
  const base = await checkBase(context);
  const [isBaseRed, failure] = [base.result === 'failed', what + ON_THE_BASE[base.result]];
  if (isBaseRed && state.acceptsRedBase) return goOnDespite(context, failure, log);

  const ofBase: PromptSection[] = isBaseRed
    ? [{ heading: 'The base fails too', text: IF_NOT_YOURS, file: base.log }]
    : [];
  const text = `${failure} Make it pass. The end of its output:`;
  state.messages = [{ heading: 'The check failed', text, file: log }, ...ofBase];
  state.failedCheck = { tree: state.tree, log };
  const exhausted = countRepair(context, failure);
  const account = task.summary.trim() ? `says: ${clip(task.summary, 3000)}` : 'gave no reason.';
  const reason = isUnchanged ? `${failure} The developer changed nothing, and ${account}` : exhausted;
  if (!reason) return 'develop';

  const before = textOf(task);
  const { choice, note } = await askToAccept(context, 'check', { reason, log });
  state.failedCheck = undefined;
  if (choice === 'accept') {
    state.acceptsRedBase = isBaseRed;
    return goOnDespite(context, failure, log);
  }
  if (replaysFirstRelease()) return 'develop';
  if (isBaseRed) await mergeFixedBase(context);
  // With nothing new to tell the developer, the person may have fixed the cause.
  return note || changedFields(before, task).length > 0 ? 'develop' : 'check';
}

export async function check(context: TaskContext): Promise<Stage> {
  const { state } = context;
  if (state.frozen.check === undefined) return 'review';
  // An `install` that the developer broke sends the task back.
  if (!(await prepareWorktree(context))) return state.stage;
  if (!(await commitEdits(context))) return 'develop';

  const earlier = state.tree !== undefined && state.failedCheck?.tree === state.tree ? state.failedCheck : undefined;
  const { ending, failure, log } = await runCheck(
    context,
    state.frozen.check,
    earlier ? 0 : state.limits.check_retries,
  );
  if (failure && ending.ended === 'lost') {
    await countFailure(context, failure);
    return 'check';
  }
  state.retries = 0;
  if (failure) return handleFailure(context, failure, log, earlier !== undefined);
  if (earlier) noteFlaky(context, earlier.log);
  setFields(state, { failedCheck: undefined, messages: [] });
  return !replaysFirstRelease() && (await branchMoved(context, '`check`')) ? 'check' : 'review';
}

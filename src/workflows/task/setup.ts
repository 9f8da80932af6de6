import { patched } from '@temporalio/workflow';
import type { Workspace } from '../../domain/task/activity-inputs';
import { setMessage } from '../../domain/task/state';
import { askPerson, countFailure } from './ask-person';
import type { TaskContext } from './context';
import { countRepair } from './repairs';
import { runScript } from './runs';

async function returnToDeveloper(context: TaskContext, failure: string, log: string): Promise<void> {
  const { state } = context;
  const text = `${failure} It runs \`${state.frozen.setup}\`, and other work has been merged in. Make it pass. The end of its output:`;
  setMessage(state, { heading: 'The worktree cannot be set up', text, file: log });
  state.developerFixesSetup = true;
  if (state.stage !== 'check') return;
  state.stage = 'develop';
  const reason = countRepair(context, failure);
  if (reason) await askPerson(context, { type: 'attempts_exhausted', reason, log });
}

/** One attempt at `setup`, unless it has run. Returns whether work can go on. If not, `state.stage` is where the task goes next. */
export async function runSetup(
  context: TaskContext,
  { worktreeGeneration, conflicts = [] }: Omit<Workspace, 'base'>,
): Promise<boolean> {
  const { state, task } = context;
  const { setup } = state.frozen;
  if (setup === undefined || state.setupGeneration === worktreeGeneration) return true;
  if (state.developerFixesSetup && state.stage !== 'check') return true;

  const { ending, failure, log } = await runScript(context, 'setup', setup);
  // A build in `setup` fails on a merge that the developer has yet to put right.
  const followsMerge = conflicts.length > 0 || Boolean(task.landing?.repairs);
  state.developerFixesSetup = undefined;
  if (!failure) state.setupGeneration = worktreeGeneration;
  else if (ending.ended === 'lost') await countFailure(context, failure);
  else if (followsMerge && state.stage !== 'review' && patched('setup after a merge'))
    await returnToDeveloper(context, failure, log);
  else {
    const reason = `${failure} Fix the cause, then resume to run it again.`;
    await askPerson(context, { type: 'policy_escalation', cause: 'setup', reason, log });
  }
  return !failure;
}

import { stepInput, type Workspace } from '../../domain/task/activity-inputs';
import type { Install } from '../../domain/task/install';
import { setMessage } from '../../domain/task/state';
import { longActivity, shortActivity } from '../common/activities';
import { askPerson, countFailure } from './ask-person';
import type { TaskContext } from './context';
import { countRepair } from './repairs';
import { acquireSlotAndStack } from './resources';
import { runScript } from './runs';

const readKey = (context: TaskContext, install: Install): Promise<string> =>
  context.interruptible(() => shortActivity('read the install key').installKey(stepInput(context.state), install));

/** The developer's own changes broke `install`, which is treated like a failed check. */
async function returnToDeveloper(context: TaskContext, failure: string, log: string): Promise<void> {
  const { state } = context;
  const heading = 'The dependencies cannot be installed';
  const text = `${failure} It runs \`${state.frozen.install?.run}\`, whose files this task has changed. Make it pass. The end of its output:`;
  setMessage(state, { heading, text, file: log });
  if (state.stage === 'check') state.stage = 'develop';
  const reason = countRepair(context, failure);
  if (reason) await askPerson(context, { type: 'attempts_exhausted', reason, log });
}

/**
 * One attempt to give the worktree the `install` paths that belong to its key files. Returns whether work can go on.
 * If not, `state.stage` is where the task goes next.
 */
export async function installDependencies(
  context: TaskContext,
  { worktreeGeneration, conflicts = [] }: Omit<Workspace, 'base'>,
): Promise<boolean> {
  const { state } = context;
  const { install } = state.frozen;
  if (!install) return true;
  // A merge of earlier tasks' work may have left the key files in conflict, which is the developer's to resolve.
  const isWithDeveloper = state.developed || conflicts.length > 0;
  if (state.installed?.worktreeGeneration === worktreeGeneration) {
    const isCurrent = state.installed.keys.includes(await readKey(context, install));
    // A developer may be halfway through a change of dependencies, so only `check` insists.
    if (isCurrent || ((isWithDeveloper || state.installed.keys.length === 0) && state.stage !== 'check')) return true;
  }

  // The slot comes first: tasks that wait for this one's `run` keep theirs.
  await acquireSlotAndStack(context, false);
  state.installed = undefined;
  const { key, copied, shares, changedByTask } = await context.interruptible(() =>
    longActivity('copy installed files').provideInstall(stepInput(state), install),
  );
  const result = copied ? undefined : await runScript(context, 'install', install.run);
  if (result?.failure) {
    const { ending, failure, log } = result;
    if (ending.ended === 'lost') await countFailure(context, failure);
    else if (changedByTask && isWithDeveloper && ['plan', 'develop', 'check'].includes(state.stage)) {
      state.installed = { worktreeGeneration, keys: [] };
      await returnToDeveloper(context, failure, log);
    } else {
      const reason = `${failure} Fix the cause, then resume to run it again.`;
      await askPerson(context, { type: 'policy_escalation', cause: 'install', reason, log });
    }
    return false;
  }

  if (shares)
    await context.interruptible(() =>
      longActivity('keep installed files').shareInstall(stepInput(state), install, key),
    );
  state.installed = { worktreeGeneration, keys: copied ? [key] : [key, await readKey(context, install)] };
  // `setup` may have written in the paths that were just replaced.
  state.setupGeneration = undefined;
  return true;
}

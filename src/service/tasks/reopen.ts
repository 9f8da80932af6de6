import { resolveCommit } from '../../adapters/git/checkout';
import { setFields } from '../../domain/set-fields';
import { addNote } from '../../domain/task/notes';
import type { TaskState } from '../../domain/task/state';
import { addEvent } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import { withHandMerges } from '../../engine/landing/finished-work';
import { inheritable } from '../../home/environments';
import type { Context } from '../context';
import { requireNoOpenTask } from './origins';
import { restartTask } from './restart';

/** Work that has landed is part of the base from now on, and the task goes on from the base as it is. */
async function startAfterLanding(state: TaskState, { engine, caller }: Context): Promise<void> {
  const { task } = state;
  const env = inheritable(caller.env);
  const { landed } = (await withHandMerges(engine, env, [task]))[0] ?? task;
  if (!landed) return;
  const [branch, base] = await Promise.all(
    [task.branch, task.base].map((name) => resolveCommit(task.git_dir, env, `refs/heads/${name}`)),
  );
  const start = (branch ? task.head : base) ?? landed.commit;
  setFields(task, { head: start, base_commit: start, landed: undefined });
  setFields(state, { startFrom: [], isBehindBase: branch !== undefined && base !== undefined });
}

export function reopenTask(id: string, note: string, context: Context): Promise<void> {
  const { engine, sender } = context;
  return restartTask(id, context, {
    isRepeat: ({ events }) => events.some((event) => event.type === 'reopened' && event.request === sender.request),
    async change(state) {
      const { task } = state;
      requireNoOpenTask(engine, task.issue);
      await startAfterLanding(state, context);
      if (state.developed) task.round++;
      task.max_rounds = Math.max(task.max_rounds, task.round);
      addNote(state, `The task was reopened: ${note}`, { by: sender.by });
      setFields(state, {
        stage: state.awaitsPlan ? 'plan' : 'develop',
        failedCheck: undefined,
        convergeFrom: task.round,
      });
      addEvent(task, { type: 'reopened', ...sender, note: clip(note, 200) });
    },
  });
}

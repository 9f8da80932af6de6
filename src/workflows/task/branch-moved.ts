import { stepInput } from '../../domain/task/activity-inputs';
import { shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { countFailure } from './ask-person';
import type { TaskContext } from './context';

/** Whether the branch has a new commit, which must be checked first. A branch that keeps moving uses up the retries. */
export async function branchMoved(context: TaskContext, during: string): Promise<boolean> {
  const { state, task } = context;
  const head =
    (await context.interruptible(() => shortActivity('read the branch').branchHead(stepInput(state)))) ?? task.head;
  if (head === task.head) return false;
  task.head = head;
  context.mayHaveEdits = true;
  // Restore the count, since each check that passed in between has reset `retries`.
  if (!replaysFirstRelease()) state.retries = state.branchMoves++;
  await countFailure(context, `The branch moved during ${during}.`);
  return true;
}

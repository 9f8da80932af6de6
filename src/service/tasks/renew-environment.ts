import { isSameFolder } from '../../adapters/git/branch';
import { gitAnswer } from '../../adapters/git/git';
import type { Caller } from '../../domain/caller';
import { refuseResolve, refuseResume } from '../../domain/task/refusals';
import type { TaskRequests } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { inheritable, renewKeys, replaceEnv } from '../../home/environments';
import { taskEnvName } from '../../home/task-files';

function resumes(task: Task, { choice, note, opened_at }: Partial<TaskRequests['resolve']>): boolean {
  if (!choice) return !refuseResume(task);
  return (choice === 'resume' || choice === 'retry') && !refuseResolve(task, choice, note, opened_at);
}

async function isTypedInRepository({ git_dir }: Task, { typed, from, cwd, env }: Caller): Promise<boolean> {
  if (!typed || from) return false;
  const found = await gitAnswer(cwd, inheritable(env), 'rev-parse', '--path-format=absolute', '--git-common-dir').catch(
    () => undefined,
  );
  return found !== undefined && isSameFolder(found, git_dir);
}

/** A `resume` or `retry` typed in the task's repository brings its whole environment. Any other brings only keys. */
export async function renewEnvironment(task: Task, request: object, caller: Caller): Promise<void> {
  renewKeys(taskEnvName(task.id), caller.env);
  if (resumes(task, request) && (await isTypedInRepository(task, caller))) replaceEnv(taskEnvName(task.id), caller.env);
}

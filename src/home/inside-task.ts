import { existsSync } from 'node:fs';
import { LaybyError } from '../domain/errors';
import { inHome } from '../system/paths';

/** Whether this process runs inside a task of its home, known without asking the daemon. */
export function isInsideTask(): boolean {
  const { LAYBY_TASK } = process.env;
  return Boolean(LAYBY_TASK && existsSync(inHome('tasks', LAYBY_TASK)));
}

export const operatorOnly = (command: string): LaybyError =>
  new LaybyError('not_allowed', `"${command}" is for operators, and cannot be used inside a task.`, {
    code: 'OPERATOR_ONLY',
  });

/** For commands that do their work without the daemon, which would otherwise be the one to refuse. */
export function refuseInsideTask(command: string): void {
  if (isInsideTask()) throw operatorOnly(command);
}

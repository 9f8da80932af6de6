// What a recorded run will execute, where, and with which environment.
import { statSync } from 'node:fs';
import { isSandboxed } from '../../adapters/confinement/confine';
import { worktreeOf } from '../../adapters/git/find-root';
import { readRepoConfig } from '../../config/repo-config';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { STATE_QUERY, type TaskState } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { shellQuote } from '../../domain/text';
import { frozenProfiles } from '../../engine/tasks/frozen-profiles';
import { confinedAsDeveloper, scriptLaunch, shellArgv } from '../../engine/tasks/runs/scripts';
import { recordedDir } from '../../home/run-files';
import { reviewPath, taskEnvName } from '../../home/task-files';
import { CLI_PATH, inHome } from '../../system/paths';
import type { LaunchOptions } from '../../system/processes/detached';
import { markEnv } from '../../system/processes/marks';
import { pidSpaceOf } from '../../system/processes/pid-space';
import type { Context } from '../context';

export interface RunInput {
  /** Absent for `layby test`. */
  command?: string[];
  lock?: string;
  stack?: string | true;
  owner?: string;
  detach?: boolean;
}

export interface RunPlan extends LaunchOptions {
  /** The command line, for display. */
  shown: string;
  /** The caller is sandboxed, so the daemon must not run this command outside the sandbox. */
  confined: boolean;
}

export const shownCommand = (command: string[]): string => command.map(shellQuote).join(' ');

function callsFromSandbox({ engine, caller, inside }: Context): boolean {
  if (caller.pidSpace && caller.pidSpace !== pidSpaceOf('self')) return true;
  if (!inside?.agent) return false;
  // An agent's MCP server runs outside the sandbox, and on macOS a sandbox cannot be detected, so go by the profile.
  const profile = frozenProfiles(inside.task)[engine.view.get('task', inside.task)?.running?.profile ?? ''];
  return !profile || isSandboxed(profile);
}

/** The caller's environment, without the variables that tie a process to the caller's lifetime or make it yield. */
function inheritedEnv({ caller, inside }: Context, detach: boolean): Env {
  // A detached run may outlast the lock that its caller holds.
  const excluded = detach ? /^LAYBY_(MARK_.*|ROLE|RESULT|TICKET|LANE)$/ : /^LAYBY_(MARK_.*|ROLE|RESULT)$/;
  const kept = Object.entries(caller.env).filter(([key]) => !excluded.test(key));
  return { ...Object.fromEntries(kept), ...(inside && markEnv(taskEnvName(inside.task))) };
}

function script(check: string | undefined, where: string): Pick<RunPlan, 'argv' | 'shown'> {
  if (check !== undefined) return { argv: shellArgv(check), shown: check };
  throw new LaybyError('invalid', `There is no \`check\` in ${where}.`, {
    code: 'NO_CHECK',
    recovery: 'layby run -- COMMAND',
  });
}

const checkoutOf = ({ id, running, worktree }: Task): string =>
  running?.kind === 'reviewer' ? reviewPath(id) : worktree;

async function planCommand(context: Context, dir: string, { command, detach = false }: RunInput): Promise<RunPlan> {
  const { engine, caller, inside } = context;
  if (!command && inside) {
    // The task's frozen check, just as the task itself would run it.
    const state = await engine.workflows.query<TaskState>(workflowIdOf('task', inside.task), STATE_QUERY);
    const { argv, shown } = script(state.frozen.check, 'the layby.yaml of this task');
    const launch = await scriptLaunch(state, { argv, cwd: checkoutOf(state.task), dir });
    const held = !detach && caller.env.LAYBY_TICKET && { LAYBY_TICKET: caller.env.LAYBY_TICKET };
    return { ...launch, shown, env: { ...launch.env, ...held }, confined: false };
  }
  const where = { env: inheritedEnv(context, detach), confined: callsFromSandbox(context) };
  if (!command) {
    const root = worktreeOf(caller.cwd) ?? caller.cwd;
    return { ...script(readRepoConfig(root).check, `${root}/layby.yaml`), cwd: root, ...where };
  }
  // What it may write follows from the task, wherever the caller stands and whatever it has set.
  const task = inside && !where.confined && engine.view.get('task', inside.task);
  const request = task && { argv: command, cwd: checkoutOf(task), dir };
  const argv = request ? await confinedAsDeveloper(task, request) : command;
  return { argv, shown: shownCommand(command), cwd: caller.cwd, ...where };
}

function requireStack({ caller, inside }: Context, stack: string | true): void {
  // A task uses its frozen stack definitions, which `stack run` checks.
  if (inside) return;
  const names = Object.keys(readRepoConfig(worktreeOf(caller.cwd) ?? caller.cwd).stacks);
  if (stack === true ? names.length > 0 : names.includes(stack)) return;
  const problem = stack === true ? 'layby.yaml has no stack' : `layby.yaml has no stack "${stack}"`;
  throw new LaybyError('invalid', `${problem}${names.length > 0 ? `; it has ${names.join(', ')}` : ''}.`);
}

/** Wraps the command in `stack run` and `lock run`, so that the stack and lock are held exactly as long as it runs. */
export async function planRun(context: Context, id: string, input: RunInput): Promise<RunPlan> {
  const { lock, stack, owner } = input;
  if (stack) requireStack(context, stack);
  const plan = await planCommand(context, recordedDir(id), input);
  if (!statSync(plan.cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new LaybyError('invalid', `The folder ${plan.cwd} does not exist.`);
  const options = [`--purpose=run ${id}`, '--hold-on-timeout=0', ...(owner ? [`--owner=${owner}`] : []), '--'];
  const layby = (...words: string[]): string[] => [process.execPath, CLI_PATH, ...words, ...options];
  // Take the stack before the lock, as a task does, so that two callers cannot deadlock.
  const argv = [
    ...(stack ? layby('stack', 'run', ...(stack === true ? [] : [stack])) : []),
    ...(lock ? layby('lock', 'run', lock) : []),
    ...plan.argv,
  ];
  return { ...plan, argv, env: { ...plan.env, LAYBY_HOME: inHome(), LAYBY_RUN: id }, mergeOutput: true };
}

// What a recorded run will execute, where, and with which environment.
import { statSync } from 'node:fs';
import { worktreeOf } from '../../adapters/git/find-root';
import { readRepoConfig } from '../../config/repo-config';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { STATE_QUERY, type TaskState } from '../../domain/task/state';
import { shellQuote } from '../../domain/text';
import { frozenProfiles } from '../../engine/tasks/frozen-profiles';
import { runEnv } from '../../engine/tasks/runs/start';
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
  /** The command line for people. */
  shown: string;
  /** The caller is in a sandbox, out of which the daemon must not carry this command. */
  confined: boolean;
}

export const shownCommand = (command: string[]): string => command.map(shellQuote).join(' ');

function isSandboxed({ engine, caller, inside }: Context): boolean {
  if (caller.pidSpace && caller.pidSpace !== pidSpaceOf('self')) return true;
  if (!inside?.agent) return false;
  // An agent's MCP server stands outside the sandbox, and on macOS nothing shows one, so the profile decides.
  const profile = frozenProfiles(inside.task)[engine.view.get('task', inside.task)?.running?.profile ?? ''];
  return !profile || (profile.sandbox && profile.runtime !== 'command');
}

/** The caller's environment, less what ties a process to the caller's life or would have it yield. */
function ownEnv({ caller, inside }: Context, detach: boolean): Env {
  // A run that is left to itself may outlast the lock around its caller.
  const tied = detach ? /^LAYBY_(MARK_.*|ROLE|RESULT|TICKET|LANE)$/ : /^LAYBY_(MARK_.*|ROLE|RESULT)$/;
  const kept = Object.entries(caller.env).filter(([key]) => !tied.test(key));
  return { ...Object.fromEntries(kept), ...(inside && markEnv(taskEnvName(inside.task))) };
}

function script(check: string | undefined, where: string): Pick<RunPlan, 'argv' | 'shown'> {
  if (check !== undefined) return { argv: ['/bin/sh', '-c', check], shown: check };
  throw new LaybyError('invalid', `There is no \`check\` in ${where}.`, {
    code: 'NO_CHECK',
    recovery: 'layby run -- COMMAND',
  });
}

async function bare(context: Context, { command, detach = false }: RunInput): Promise<RunPlan> {
  const { engine, caller, inside } = context;
  if (!command && inside) {
    // The task's frozen check, just as the task itself would run it.
    const state = await engine.workflows.query<TaskState>(workflowIdOf('task', inside.task), STATE_QUERY);
    const cwd = state.task.running?.kind === 'reviewer' ? reviewPath(inside.task) : state.task.worktree;
    const held = !detach && caller.env.LAYBY_TICKET && { LAYBY_TICKET: caller.env.LAYBY_TICKET };
    const env = { ...runEnv(state), ...held };
    return { ...script(state.frozen.check, 'the layby.yaml of this task'), cwd, env, confined: false };
  }
  const where = { env: ownEnv(context, detach), confined: isSandboxed(context) };
  if (command) return { argv: command, shown: shownCommand(command), cwd: caller.cwd, ...where };
  const root = worktreeOf(caller.cwd) ?? caller.cwd;
  return { ...script(readRepoConfig(root).check, `${root}/layby.yaml`), cwd: root, ...where };
}

function requireStack({ caller, inside }: Context, stack: string | true): void {
  // A task's stacks are those that it froze, which `stack run` knows.
  if (inside) return;
  const names = Object.keys(readRepoConfig(worktreeOf(caller.cwd) ?? caller.cwd).stacks);
  if (stack === true ? names.length > 0 : names.includes(stack)) return;
  const problem = stack === true ? 'layby.yaml has no stack' : `layby.yaml has no stack "${stack}"`;
  throw new LaybyError('invalid', `${problem}${names.length > 0 ? `; it has ${names.join(', ')}` : ''}.`);
}

/** A lock and a stack are taken by `lock run` and `stack run` inside the recorded command, so they last just as long. */
export async function planRun(context: Context, id: string, asked: RunInput): Promise<RunPlan> {
  const { lock, stack, owner } = asked;
  if (stack) requireStack(context, stack);
  const plan = await bare(context, asked);
  if (!statSync(plan.cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new LaybyError('invalid', `The folder ${plan.cwd} does not exist.`);
  const options = [`--purpose=run ${id}`, '--hold-on-timeout=0', ...(owner ? [`--owner=${owner}`] : []), '--'];
  const layby = (...words: string[]): string[] => [process.execPath, CLI_PATH, ...words, ...options];
  // The stack comes first, as it does for a task, so that no two callers wait for each other.
  const argv = [
    ...(stack ? layby('stack', 'run', ...(stack === true ? [] : [stack])) : []),
    ...(lock ? layby('lock', 'run', lock) : []),
    ...plan.argv,
  ];
  return { ...plan, argv, env: { ...plan.env, LAYBY_HOME: inHome(), LAYBY_RUN: id }, mergeOutput: true };
}

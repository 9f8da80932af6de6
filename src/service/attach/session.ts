// What `task attach` starts in the person's terminal: the developer's conversation or a shell, with the task's stack.

import { join } from 'node:path';
import { interactiveArgv, opensForPerson } from '../../adapters/agents/interactive';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { promptInput, stepInput } from '../../domain/task/activity-inputs';
import { fallbackChain, STATE_QUERY, type TaskState } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { attachmentDir } from '../../engine/tasks/attachments';
import { frozenProfile } from '../../engine/tasks/frozen-profiles';
import { runEnv } from '../../engine/tasks/runs/run-env';
import { agentLaunch } from '../../engine/tasks/runs/start';
import { stackOperations } from '../../operations/stacks';
import { makeDir, writeJson } from '../../system/files';
import { markEnv } from '../../system/processes/marks';
import type { Context } from '../context';
import { enterStack } from '../stacks/run';

export interface Session {
  argv: string[];
  env: Env;
}

/** These describe the terminal, so the task's are out of date. */
const TERMINAL =
  /^(TERM\w*|COLORTERM|NO_COLOR|COLUMNS|LINES|SHELL|TMUX\w*|STY|SSH_TTY|GPG_TTY|(WAYLAND_)?DISPLAY|(ITERM|KITTY|WEZTERM|GHOSTTY|VTE)_\w+)$/;
/** An editor that is opened from the shell must not be ended with the task, as its agents' processes are. */
const MARK = /^LAYBY_MARK_/;

const filterEnv = (env: Env, test: (name: string) => boolean): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => test(name)));

const stateOf = ({ engine }: Context, { id }: Task): Promise<TaskState> =>
  engine.workflows.query(workflowIdOf('task', id), STATE_QUERY);

/** The profile that has the developer's conversation. A run that is under way names its conversation once it stops. */
function conversationProfile({ task, profiles, conversations }: TaskState): string {
  const { id, running, developer } = task;
  const holder = fallbackChain(profiles, developer).find(
    (name) => profiles[name]?.login === conversations.developer?.login,
  );
  const name = running?.kind === 'developer' ? running.profile : holder;
  const { runtime } = frozenProfile(task, name ?? developer);
  if (name && opensForPerson(runtime)) return name;
  const why = opensForPerson(runtime)
    ? 'has no conversation yet'
    : `is a ${runtime} agent, which has no conversation to open`;
  throw new LaybyError('not_allowed', `The developer of ${id}, ${name ?? developer}, ${why}.`, {
    code: 'NO_CONVERSATION',
    recovery: `layby task attach ${id} --shell`,
  });
}

export async function requireConversation(context: Context, task: Task): Promise<void> {
  conversationProfile(await stateOf(context, task));
}

/** Uses the task's stack as `stack run` would, for as long as `pid` lives. One that is broken may be why they came. */
async function useStack(
  context: Context,
  state: TaskState,
  pid: number,
): Promise<{ lease?: TaskState['lease']; env?: Env }> {
  const { task, frozen } = state;
  if (frozen.stack === undefined) return {};
  const input = stackOperations['stack enter'].input.parse({
    name: frozen.stack,
    pid,
    purpose: `task attach ${task.id}`,
  });
  try {
    const { lease_id = '', env } = await enterStack(input, { ...context, inside: { task: task.id, agent: false } });
    return { lease: context.engine.view.get('lease', lease_id), env };
  } catch (error) {
    if (!(error instanceof LaybyError) || error.kind === 'unreachable') throw error;
    context.progress({ notice: `Going on without the stack "${frozen.stack}": ${messageOf(error)}` });
    return {};
  }
}

function shellSession(state: TaskState, { SHELL }: Env): Session {
  return { argv: [SHELL || '/bin/sh'], env: filterEnv(runEnv(stepInput(state)), (name) => !MARK.test(name)) };
}

async function conversationSession(state: TaskState): Promise<Session> {
  const dir = makeDir(attachmentDir(state.task.id));
  const [name, resume] = [conversationProfile(state), state.conversations.developer?.id];
  const agent = { role: 'developer', name, resume, continuity: 'briefed' } as const;
  const { argv, env, runtime, cwd } = await agentLaunch(promptInput(state), agent, dir);
  writeJson(join(dir, 'run.json'), { runtime, cwd });
  // What a person types may name files.
  const { CLAUDE_CODE_DISABLE_FILE_MENTIONS: _, ...forPerson } = env;
  return { argv: interactiveArgv(runtime, argv), env: { ...forPerson, ...markEnv(dir) } };
}

export async function sessionFor(context: Context, task: Task, shell: boolean, pid: number): Promise<Session> {
  const { caller } = context;
  const stored = await stateOf(context, task);
  const stack = await useStack(context, stored, pid);
  const state = { ...stored, lease: stack.lease };
  const { argv, env } = shell ? shellSession(state, caller.env) : await conversationSession(state);
  const ofTerminal = filterEnv(caller.env, (name) => TERMINAL.test(name));
  return { argv, env: { ...filterEnv(env, (name) => !TERMINAL.test(name)), ...stack.env, ...ofTerminal } };
}

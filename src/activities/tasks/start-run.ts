// Starting what runs in a task's worktree: agents, `setup` and `check`.
import { join } from 'node:path';
import type { RuntimeName } from '../../config/profile';
import { requireBin } from '../../config/profiles';
import type { Role } from '../../domain/agent';
import { LaybyError } from '../../domain/errors';
import type { RunningStep } from '../../domain/task';
import type { PromptInput, StepInput } from '../../domain/task-inputs';
import { WORKTREE_GONE } from '../../domain/task-state';
import { MINUTE } from '../../domain/time';
import type { Env } from '../../home/environments';
import { makeDir, writeJson } from '../../home/files';
import { CLI_PATH, inHome } from '../../home/paths';
import { withoutKeys } from '../agents/keys';
import { runtimes } from '../agents/runtimes';
import { secretPaths } from '../agents/sandbox/secrets';
import { removeStaleLocks } from '../git/snapshot';
import { hasWorktree } from '../git/worktree';
import { inTurn } from '../in-turn';
import { type Launch, launch, wasLaunched } from '../process/detached';
import { mark } from '../process/sweep';
import { userEnvOf } from '../stacks/places';
import { withCliOnPath } from './cli-on-path';
import { frozenProfile } from './frozen-profiles';
import { noteFound, reviseLeftovers } from './leftovers';
import { beginWriting, mendWorkspace } from './mend';
import { envName, portsDir, reviewPath, runDir, taskEnv } from './places';
import { type Continuity, writePrompt } from './prompt';
import type { RunFacts } from './runs';
import { stoppable } from './stoppable';
import { pinForReview } from './workspace';

export function runEnv({ task, lease }: StepInput): Env {
  // With no stack of its own, an agent's `docker compose down` or `supabase stop` must still miss the user's.
  const project = `layby-${task.id}`;
  return {
    ...withCliOnPath(taskEnv(task.id)),
    ...mark(envName(task.id)),
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    ...(lease && userEnvOf(lease)),
    LAYBY_TASK: task.id,
    LAYBY_ROUND: String(task.round),
  };
}

function readyWorktree({ worktree, branch }: StepInput['task']): void {
  // It may have been deleted during a long wait for the slot.
  if (!hasWorktree(worktree)) throw LaybyError.from(WORKTREE_GONE);
  removeStaleLocks(worktree, branch);
}

function start(
  { task, frozen }: StepInput,
  step: RunningStep,
  prepare: (dir: string) => Promise<Launch & { runtime?: RuntimeName }>,
): Promise<void> {
  const dir = runDir(task.id, step.run);
  return stoppable(task.id, (signal) =>
    inTurn(dir, async () => {
      if (wasLaunched(dir)) return;
      const writes = step.kind !== 'reviewer';
      await inTurn(task.worktree, async () => {
        await mendWorkspace(task, frozen.copy);
        if (writes) readyWorktree(task);
      });
      const { runtime, ...how } = await prepare(makeDir(dir));
      if (writes) await beginWriting(task, step.run);
      signal.throwIfAborted();
      writeJson(join(dir, 'run.json'), { ...step, round: task.round, runtime, cwd: how.cwd } satisfies RunFacts);
      await launch(dir, { ...how, writesIn: writes ? [task.worktree, task.git_dir] : [] });
    }),
  );
}

export const startScript = (state: StepInput, step: RunningStep, script: string): Promise<void> =>
  start(state, step, async () => {
    await reviseLeftovers(state.task.id);
    await noteFound(state.task.id, step.run);
    return { argv: ['/bin/sh', '-c', script], cwd: state.task.worktree, env: runEnv(state), mergeOutput: true };
  });

export interface AgentStep extends RunningStep {
  kind: Role;
  profile: string;
}

export function startAgent(
  state: PromptInput,
  step: AgentStep,
  continuity: Continuity,
  resume?: string,
): Promise<void> {
  const { task } = state;
  const { kind: role, profile: name } = step;
  return start(state, step, async (dir) => {
    const profile = frozenProfile(task, name);
    const own = { LAYBY_HOME: inHome(), LAYBY_TASK: task.id, LAYBY_ROLE: role };
    const base = { ...runEnv(state), ...own, LAYBY_RESULT: join(dir, 'result.json') };
    const cwd = role === 'reviewer' ? reviewPath(task.id) : task.worktree;
    const request = {
      role,
      profile,
      cwd,
      dir,
      resume,
      env: base,
      gitDir: task.git_dir,
      secrets: secretPaths(),
      bin: requireBin(name, profile, base, task.repo),
      portsDir: portsDir(task.id),
      // Long enough for a call in line to yield, so that the agent is not first handed a handle.
      mcp: { command: process.execPath, args: [CLI_PATH, 'mcp', '--patience', '5m'], env: own, timeout: 6 * MINUTE },
    };
    if (role === 'reviewer') await pinForReview(state);
    const [{ argv, env }, input] = await Promise.all([
      withoutKeys(request).then((kept) => runtimes[profile.runtime].command({ ...request, env: kept })),
      writePrompt(state, role, continuity),
    ]);
    return { argv, cwd, input, env: { ...env, ...profile.env }, runtime: profile.runtime };
  });
}

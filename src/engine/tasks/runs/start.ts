// Starting what runs in a task's worktree: agents, `setup` and `check`.

import { join } from 'node:path';
import { withoutKeys } from '../../../adapters/agents/keys';
import { requireBin } from '../../../adapters/agents/profiles';
import { runtimes } from '../../../adapters/agents/runtimes';
import { secretPaths } from '../../../adapters/agents/sandbox/secrets';
import { isSandboxed } from '../../../adapters/confinement/confine';
import { removeStaleLocks } from '../../../adapters/git/stale-locks';
import { hasWorktree } from '../../../adapters/git/worktree';
import { withTaskGit } from '../../../adapters/task-git/shim';
import type { Role, RuntimeName } from '../../../domain/agent/agent';
import { LaybyError } from '../../../domain/errors';
import type { Continuity, PromptInput, StepInput } from '../../../domain/task/activity-inputs';
import { WORKTREE_GONE } from '../../../domain/task/state';
import type { RunningStep } from '../../../domain/task/task';
import { MINUTE } from '../../../domain/time';
import { attachedPaths, attachmentsDir } from '../../../home/attached-files';
import { portsDir, reviewPath, runDir } from '../../../home/task-files';
import { makeDir, writeJson } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { CLI_PATH, inHome } from '../../../system/paths';
import { type LaunchOptions, launchDetached, wasLaunched } from '../../../system/processes/detached';
import { connectionOf } from '../../leases/connection';
import { taskEnv } from '../environment';
import { frozenProfile } from '../frozen-profiles';
import { dropChangedLeftovers, recordExistingFiles } from '../workspace/leftovers';
import { detachForAgent } from '../workspace/named-branch';
import { beginWriting, repairWorkspace } from '../workspace/repair';
import { checkOutForReview } from '../workspace/workspace';
import { writePrompt } from './prompt';
import { interpreterFor, runEnv } from './run-env';
import type { RunFacts } from './runs';
import { scriptLaunch, shellArgv } from './scripts';

function prepareWorktree({ worktree, branch }: StepInput['task']): void {
  // It may have been deleted during a long wait for the slot.
  if (!hasWorktree(worktree)) throw LaybyError.from(WORKTREE_GONE);
  removeStaleLocks(worktree, branch);
}

function start(
  { task, frozen }: StepInput,
  step: RunningStep,
  signal: AbortSignal,
  prepare: (dir: string) => Promise<LaunchOptions & { runtime?: RuntimeName }>,
): Promise<void> {
  const dir = runDir(task.id, step.run);
  return inTurn(dir, async () => {
    if (wasLaunched(dir)) return;
    const writes = step.kind !== 'reviewer';
    await inTurn(task.worktree, async () => {
      await repairWorkspace(task, frozen.copy);
      if (writes) prepareWorktree(task);
    });
    const { runtime, ...launchOptions } = await prepare(makeDir(dir));
    if (writes) await beginWriting(task, step.run);
    signal.throwIfAborted();
    writeJson(join(dir, 'run.json'), {
      ...step,
      round: task.round,
      runtime,
      cwd: launchOptions.cwd,
    } satisfies RunFacts);
    await launchDetached(dir, { ...launchOptions, writesIn: writes ? [task.worktree, task.git_dir] : [] });
  });
}

export const startScript = (state: StepInput, step: RunningStep, script: string, signal: AbortSignal): Promise<void> =>
  start(state, step, signal, async (dir) => {
    await dropChangedLeftovers(state.task.id);
    await recordExistingFiles(state.task.id, step.run);
    return scriptLaunch(state, { argv: shellArgv(script), cwd: state.task.worktree, dir });
  });

export interface AgentStep extends RunningStep {
  kind: Role;
  profile: string;
}

interface RunChoices {
  continuity: Continuity;
  resume?: string;
  allowance?: number;
}

/** How to start a role's agent, whose own files go in `dir`. */
export async function agentLaunch(
  state: PromptInput,
  { role, name, resume, continuity, allowance }: { role: Role; name: string } & RunChoices,
  dir: string,
): Promise<LaunchOptions & { runtime: RuntimeName }> {
  const { task } = state;
  const profile = frozenProfile(task, name);
  const laybyEnv = { LAYBY_HOME: inHome(), LAYBY_TASK: task.id, LAYBY_ROLE: role };
  const runtime = runtimes[profile.runtime];
  const apart = role === 'reviewer' || (role === 'planner' && runtime.changesCheckout);
  const cwd = apart ? reviewPath(task.id) : task.worktree;
  const base = { ...runEnv(state, cwd), ...laybyEnv, LAYBY_RESULT: join(dir, 'result.json') };
  // The profile's program may be one that the user has installed in their checkout.
  const userEnv = { ...taskEnv(task.id), ...profile.env };
  const request = {
    role,
    profile,
    cwd,
    dir,
    resume,
    allowance,
    env: base,
    repo: task.repo,
    baseCommit: task.base_commit,
    stackVariables: state.lease ? Object.keys(connectionOf(state.lease)) : [],
    gitDir: task.git_dir,
    secrets: secretPaths(),
    bin: requireBin(name, profile, userEnv, task.repo),
    portsDir: portsDir(task.id),
    attachmentsDir: attachedPaths(task.id).length > 0 ? attachmentsDir(task.id) : undefined,
    // Long enough for a queued call to yield before the MCP server returns a resume handle instead.
    mcp: {
      command: process.execPath,
      args: [CLI_PATH, 'mcp', '--patience', '5m'],
      env: laybyEnv,
      timeout: 6 * MINUTE,
    },
  };
  if (apart) await checkOutForReview(state);
  const [safeEnv, prompt] = await Promise.all([withoutKeys(request), writePrompt(state, role, continuity)]);
  const { argv, env, preface = '' } = await runtime.command({ ...request, env: safeEnv, prompt });
  const interpreter = argv[0] === request.bin ? interpreterFor(task, request.bin, userEnv) : [];
  const sandboxed = isSandboxed(profile);
  const fullEnv = await withTaskGit({ ...env, ...profile.env }, { gitDir: task.git_dir, cwd, sandboxed });
  return { argv: [...interpreter, ...argv], cwd, input: preface + prompt, env: fullEnv, runtime: profile.runtime };
}

export function startAgent(
  state: PromptInput,
  step: AgentStep,
  { continuity, resume, allowance }: RunChoices,
  signal: AbortSignal,
): Promise<void> {
  const { kind: role, profile: name } = step;
  return start(state, step, signal, async (dir) => {
    if (role === 'developer' && isSandboxed(frozenProfile(state.task, name)))
      await detachForAgent(state.task, taskEnv(state.task.id));
    return agentLaunch(state, { role, name, resume, continuity, allowance }, dir);
  });
}

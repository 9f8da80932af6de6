import { cancellationSignal } from '@temporalio/activity';
import { removeSandboxTraces } from '../adapters/agents/sandbox/traces';
import type { RunReport } from '../domain/agent/agent';
import type { RunTerms } from '../domain/quota/held-task';
import type {
  BaseCheck,
  CommitResult,
  Continuity,
  PromptInput,
  StepInput,
  Workspace,
} from '../domain/task/activity-inputs';
import type { RepoSettings } from '../domain/task/state';
import type { RunningStep, Task } from '../domain/task/task';
import { SECOND } from '../domain/time';
import { updateAccount } from '../engine/accounts/accounts';
import type { Engine } from '../engine/engine';
import { releaseAllowance } from '../engine/quota/spend';
import type { StartOutcome } from '../engine/quota/start-on-terms';
import { isPausedBefore, startOnTerms } from '../engine/quota/start-on-terms';
import { leaveSlot } from '../engine/tasks/agent-slot';
import type { BaseCheckRequest } from '../engine/tasks/base-check';
import { checkBase, clearBase, prepareBase } from '../engine/tasks/base-check';
import { forgetRedBase } from '../engine/tasks/base-results';
import type { FrozenProfiles } from '../engine/tasks/frozen-profiles';
import { freezeProfiles } from '../engine/tasks/frozen-profiles';
import { refreezeRepoSettings } from '../engine/tasks/repo-settings';
import type { NotedRun } from '../engine/tasks/runs/deliver-notes';
import { deliverNotesDuring } from '../engine/tasks/runs/deliver-notes';
import { stopRuns } from '../engine/tasks/runs/runs';
import { type AgentStep, startAgent, startScript } from '../engine/tasks/runs/start';
import type { ScriptEnding, WatchedAgent, WatchedRun } from '../engine/tasks/runs/watch';
import { watchAgent, watchScript } from '../engine/tasks/runs/watch';
import type { CommitRequest } from '../engine/tasks/workspace/commit';
import { commitWork } from '../engine/tasks/workspace/commit';
import { branchHead, cleanUpTask, mergeFixedBase, prepareWorkspace } from '../engine/tasks/workspace/workspace';
import { mailboxSize } from '../home/mailbox';
import { runDir } from '../home/task-files';
import { stoppable, stopSteps } from './stoppable';

// An operator is waiting. Work that is not committed in time stays in the worktree.
const SAVE_LIMIT_MS = 5 * SECOND;

export interface TaskActivities {
  prepareWorkspace(input: StepInput): Promise<Workspace>;
  /** Commits what the developer left uncommitted. Returns undefined if the worktree is missing or incomplete. */
  commitWork(input: StepInput, request: Omit<CommitRequest, 'signal'>): Promise<CommitResult | undefined>;
  checkBase(input: StepInput, request: BaseCheckRequest): Promise<BaseCheck>;
  prepareBase(input: StepInput, request: BaseCheckRequest): Promise<BaseCheck | { checkout: string }>;
  clearBase(input: StepInput): Promise<void>;
  mergeFixedBase(input: StepInput): Promise<boolean>;
  refreezeRepoSettings(input: StepInput): Promise<RepoSettings | undefined>;
  branchHead(input: StepInput): Promise<string | undefined>;
  clearAway(input: StepInput): Promise<void>;
  /** An earlier layby gave no result. */
  startAgent(
    input: PromptInput,
    step: AgentStep,
    continuity: Continuity,
    resume?: string,
    terms?: RunTerms,
  ): Promise<{ hasMailbox: boolean } | StartOutcome>;
  startScript(input: StepInput, step: RunningStep, script: string): Promise<StartOutcome>;
  /** `lifts`: the cap to lift when the model first replies. */
  watchAgent(
    watched: WatchedAgent & NotedRun & { lifts?: { account: string; generation: number } },
  ): Promise<RunReport>;
  watchScript(watched: WatchedRun, keepChildren: boolean): Promise<ScriptEnding>;
  /** Ends everything that runs for a task: its agent or script, and layby's own steps. */
  stopRuns(task: string): Promise<unknown>;
  leaveSlot(task: string, knownRuns: number, requested: boolean): Promise<number>;
  freezeProfiles(task: string, names: string[]): Promise<FrozenProfiles>;
}

export const taskActivities = (engine: Engine): TaskActivities => ({
  prepareWorkspace: (input) => stoppable(input.task.id, () => prepareWorkspace(input)),
  commitWork: (input, request) =>
    stoppable(
      input.task.id,
      (signal) => commitWork(input, { ...request, signal }),
      request.unfinished ? SAVE_LIMIT_MS : undefined,
    ),
  checkBase: (input, request) => stoppable(input.task.id, (signal) => checkBase(engine, input, request, signal)),
  prepareBase: (input, request) => stoppable(input.task.id, (signal) => prepareBase(input, request, signal)),
  clearBase,
  mergeFixedBase: (input) => stoppable(input.task.id, () => mergeFixedBase(input)),
  refreezeRepoSettings(input) {
    forgetRedBase(input);
    return refreezeRepoSettings(input, engine.view.list('task'));
  },
  branchHead,
  async clearAway(input) {
    await cleanUpTask(input);
    const { git_dir } = input.task;
    const hasAgent = (other: Task): boolean => other.git_dir === git_dir && other.running?.profile !== undefined;
    if (!engine.view.list('task').some(hasAgent)) removeSandboxTraces(git_dir);
  },
  async startAgent(input, step, continuity, resume, terms) {
    const outcome = await stoppable(input.task.id, (signal) =>
      startOnTerms(engine, { task: input.task.id, run: step.run, terms }, (allowance) =>
        startAgent(input, step, { continuity, resume, allowance }, signal),
      ),
    );
    return outcome ?? { hasMailbox: mailboxSize(runDir(input.task.id, step.run)) !== undefined };
  },
  async startScript(input, step, script) {
    if (isPausedBefore(input.task.id, step.run)) return 'held';
    return void (await stoppable(input.task.id, (signal) => startScript(input, step, script, signal)));
  },
  watchAgent({ lifts, ...watched }) {
    return deliverNotesDuring(engine, watched, (onReply) =>
      watchAgent(engine, watched, cancellationSignal(), async () => {
        onReply();
        if (lifts) await updateAccount(engine, lifts.account, { do: 'lift', generation: lifts.generation });
      }),
    );
  },
  watchScript: (watched, keepChildren) => watchScript(engine, watched, keepChildren, cancellationSignal()),
  stopRuns: (task) => Promise.all([stopSteps(task), stopRuns(task)]).finally(() => releaseAllowance(task)),
  leaveSlot: (task, knownRuns, requested) => leaveSlot(engine, task, knownRuns, requested),
  freezeProfiles: async (task, names) => freezeProfiles(engine.host, task, names),
});

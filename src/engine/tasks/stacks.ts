// A task's stacks: their frozen definitions, and the lease that `task.stack` gives it.

import { rmSync } from 'node:fs';
import { withComposeFile } from '../../adapters/stacks/compose-file';
import { type RepoConfig, readRepoConfig } from '../../config/repo-config';
import type { StackDefinition } from '../../config/stack-definition';
import { DEFAULT_SLOT } from '../../domain/lease/lease';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import type { StepInput } from '../../domain/task/activity-inputs';
import { requireEnv } from '../../home/environments';
import { baseCheckPath, taskEnvName, taskFile } from '../../home/task-files';
import { damagedFile, readOrDiscard, writeJson } from '../../system/files';
import type { Engine } from '../engine';
import type { LeaseRequest } from '../leases/claim';
import { claimLease, type LeaseClaim, leaseInSlot, type StackSlot, slotKeyOf } from '../leases/claim';
import { signalLease } from '../leases/leases';
import { healthProblem, unhealthyEnd } from '../leases/provision';
import { awayFromCheckout } from './checkout-variables';
import { taskEnv } from './environment';

export interface Stacks {
  definitions: Record<string, StackDefinition>;
  /** `task.stack`, which is also the default when no stack is named. */
  usual?: string;
}

export function stacksOf(root: string, env: Env, { stacks, task }: RepoConfig = readRepoConfig(root)): Stacks {
  const definitions = Object.entries(stacks).map(([name, each]) => [name, withComposeFile(each, root, env)]);
  return { definitions: Object.fromEntries(definitions), usual: task.stack };
}

const stacksFile = (id: string): string => taskFile(id, 'stacks.json');
export const freezeStacks = (id: string, stacks: Stacks): void => writeJson(stacksFile(id), stacks);

/** The stacks as the task froze them, or as its checkout has them now if that copy was damaged. */
export function frozenStacks({ id, repo }: { id: string; repo: string }): Stacks {
  const frozen = readOrDiscard<Stacks>(stacksFile(id));
  const stacks = frozen ?? stacksOf(repo, taskEnv(id));
  if (!frozen) freezeStacks(id, stacks);
  return stacks;
}

function definitionFor({ task, frozen }: StepInput): StackDefinition {
  const definition = frozenStacks(task).definitions[frozen.stack ?? ''];
  if (definition) return definition;
  rmSync(stacksFile(task.id));
  const advice = `define the stack "${frozen.stack}" in the layby.yaml of ${task.repo} again, then resume`;
  throw damagedFile(stacksFile(task.id), 'it could not be made again', advice);
}

const slotOf = ({ task: { host, worktree }, frozen }: StepInput): StackSlot => ({
  host,
  worktree,
  owner: worktree,
  stack: frozen.stack ?? '',
  slot: DEFAULT_SLOT,
});

export function claimTaskStack(engine: Engine, input: StepInput, request: string): Promise<LeaseClaim> {
  const { id, worktree, created_at } = input.task;
  const leaseRequest: LeaseRequest = {
    ...slotOf(input),
    dir: worktree,
    task: id,
    purpose: `task ${id}`,
    env: awayFromCheckout(taskEnv(id, requireEnv(taskEnvName(id))), input.task, worktree),
    limits: {},
    definition: definitionFor(input),
    // As with its agent slot, a task is queued by its creation time.
    joining: { priority: 'normal', since: Date.parse(created_at) },
  };
  return claimLease(engine, leaseRequest, { kind: 'task' }, { request, by: `task ${id}` });
}

/** The task's own stack goes idle. One for the check of its base ends, since nothing will use it again. */
export async function releaseTaskStack(engine: Engine, input: StepInput): Promise<void> {
  const { task } = input;
  for (const worktree of [task.worktree, baseCheckPath(task.id)]) {
    const lease = await leaseInSlot(engine, slotKeyOf(slotOf({ ...input, task: { ...task, worktree } })));
    const reap = worktree !== task.worktree;
    if (lease) await signalLease(engine, lease.id, 'release', { user: { kind: 'task' }, reap });
  }
}

/** With `checkHealth`, a lease whose stack has died is ended first. */
export async function isLeaseActive(engine: Engine, id: string, checkHealth: boolean): Promise<boolean> {
  await engine.loader.read(workflowIdOf('lease', id));
  const lease = engine.view.get('lease', id);
  if (lease?.state !== 'active') return false;
  const problem = checkHealth ? await healthProblem(lease) : undefined;
  if (problem) await signalLease(engine, id, 'cancel', { end: unhealthyEnd(problem) });
  return !problem;
}

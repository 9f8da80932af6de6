// A task's stacks: their frozen definitions, and the lease that `task.stack` gives it.
import { rmSync } from 'node:fs';
import { readRepoConfig } from '../../config/repo-config';
import type { StackDefinition } from '../../config/stack-definition';
import { DEFAULT_SLOT } from '../../domain/lease';
import { workflowIdOf } from '../../domain/records';
import type { StepInput } from '../../domain/task-inputs';
import type { Engine } from '../../engine/engine';
import { tellLease } from '../../engine/leases';
import { requireEnv } from '../../home/environments';
import { damagedFile, readOrDiscard, writeJson } from '../../home/files';
import { type Claim, claimLease, leaseIn, type Slot, slotKeyOf } from '../stacks/claim';
import { ailmentOf, unhealthy } from '../stacks/provision';
import { envName, taskEnv, taskFile } from './places';

export interface Stacks {
  definitions: Record<string, StackDefinition>;
  /** `task.stack`, which is also the one meant when none is named. */
  usual?: string;
}

export function stacksOf(root: string): Stacks {
  const { stacks, task } = readRepoConfig(root);
  return { definitions: stacks, usual: task.stack };
}

const stacksFile = (id: string): string => taskFile(id, 'stacks.json');
export const freezeStacks = (id: string, stacks: Stacks): void => writeJson(stacksFile(id), stacks);

/** The stacks as the task froze them, or as its checkout has them now if that copy was damaged. */
export function frozenStacks({ id, repo }: { id: string; repo: string }): Stacks {
  const frozen = readOrDiscard<Stacks>(stacksFile(id));
  const stacks = frozen ?? stacksOf(repo);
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

const slotOf = ({ task: { host, worktree }, frozen }: StepInput): Slot => ({
  host,
  worktree,
  owner: worktree,
  stack: frozen.stack ?? '',
  slot: DEFAULT_SLOT,
});

export interface TaskStackActivities {
  claimTaskStack(state: StepInput, request: string): Promise<Claim>;
  releaseTaskStack(state: StepInput): Promise<void>;
  /** Whether the lease is still active. With `examine`, one whose stack has died is ended first. */
  keepsLease(id: string, examine: boolean): Promise<boolean>;
}

export const taskStackActivities = (engine: Engine): TaskStackActivities => ({
  async claimTaskStack(state, request) {
    const { id, worktree, created_at } = state.task;
    const slot = slotOf(state);
    const wish = {
      ...slot,
      dir: worktree,
      task: id,
      purpose: `task ${id}`,
      env: taskEnv(id, requireEnv(envName(id))),
      limits: {},
      definition: definitionFor(state),
      // As for its agent slot, a task stands where its age puts it.
      joining: { priority: 'normal', since: Date.parse(created_at) } as const,
    };
    return claimLease(engine, wish, { kind: 'task' }, { request, by: `task ${id}` });
  },

  async releaseTaskStack(state) {
    const lease = await leaseIn(engine, slotKeyOf(slotOf(state)));
    if (lease) await tellLease(engine, lease.id, 'release', { user: { kind: 'task' } });
  },

  async keepsLease(id, examine) {
    await engine.loader.read(workflowIdOf('lease', id));
    const lease = engine.view.get('lease', id);
    if (lease?.state !== 'active') return false;
    const ailment = examine ? await ailmentOf(lease) : undefined;
    if (ailment) await tellLease(engine, id, 'cancel', { end: unhealthy(ailment) });
    return !ailment;
  },
});

import type { z } from 'zod';
import { worktreeOf } from '../../adapters/git/find-root';
import { LaybyError } from '../../domain/errors';
import { DEFAULT_LIMITS, DEFAULT_SLOT } from '../../domain/lease/lease';
import { definitionDigest, type LeaseRequest } from '../../engine/leases/claim';
import { awayFromCheckout } from '../../engine/tasks/checkout-variables';
import { taskEnv } from '../../engine/tasks/environment';
import { frozenStacks, type Stacks, stacksOf } from '../../engine/tasks/stacks';
import type { stackOperations } from '../../operations/stacks';
import { identifyFor } from '../../system/processes/identity';
import type { Context } from '../context';
import { ownerOf } from '../owner';
import { placementOf } from './remote/placement';

export type UpInput = z.output<(typeof stackOperations)['stack up']['input']>;

function chooseStack(
  { definitions, usual }: Stacks,
  requested: string | undefined,
  dir: string,
): Pick<LeaseRequest, 'stack' | 'definition'> {
  const names = Object.keys(definitions);
  const stack = requested ?? usual ?? (names.length === 1 ? names[0] : undefined);
  const definition = stack !== undefined && names.includes(stack) ? definitions[stack] : undefined;
  if (stack !== undefined && definition) return { stack, definition };
  const problem = requested ? `There is no stack "${requested}"` : 'No stack was named';
  const message =
    names.length > 0
      ? `${problem}; layby.yaml has ${names.join(', ')}.`
      : `No stack is defined for ${dir}; add one under \`stacks\` in layby.yaml.`;
  throw new LaybyError('invalid', message, { code: 'UNKNOWN_STACK' });
}

/** Builds the lease request. Anything that could never be granted is refused here, before anything is created. */
export function leaseRequestOf(input: UpInput, context: Context): LeaseRequest {
  const { engine, caller, inside } = context;
  const { slot = DEFAULT_SLOT, purpose, priority, hold_on_timeout: holdMs } = input;

  // Inside a task, the stack belongs to the task whichever role asks: it uses the frozen definition and the worktree.
  const task = inside && engine.view.get('task', inside.task);
  const worktree = task?.worktree ?? worktreeOf(caller.cwd) ?? caller.cwd;
  const { idle_ttl: idleTtl, provision_timeout: provision, reap_timeout } = input;
  const reap = reap_timeout && Math.max(reap_timeout, DEFAULT_LIMITS.reap);
  const leaseRequest: LeaseRequest = {
    ...chooseStack(task ? frozenStacks(task) : stacksOf(worktree, caller.env), input.name, worktree),
    slot,
    purpose,
    host: engine.host,
    worktree,
    dir: worktree,
    task: task?.id,
    owner: task?.worktree ?? ownerOf(caller, input.owner),
    env: task ? awayFromCheckout(taskEnv(task.id), task, worktree) : caller.env,
    limits: Object.fromEntries(Object.entries({ idleTtl, provision, reap }).filter(([, ms]) => ms !== undefined)),
    // Inside a task the place is tied to the task, which outlives its agent's commands.
    joining: { priority, holdMs, waiter: input.wait && !inside ? identifyFor(caller, caller.pid) : undefined },
  };
  definitionDigest(leaseRequest);
  return { ...leaseRequest, placement: placementOf(context, input.host, leaseRequest) };
}

// Starts a stack and checks its health.

import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainRefusedWrite } from '../../adapters/confinement/refused-write';
import { requireDocker } from '../../adapters/stacks/docker';
import type { Stack } from '../../adapters/stacks/provider';
import { providers } from '../../adapters/stacks/providers';
import { messageOf } from '../../domain/errors';
import type { Lease, LeaseEnd } from '../../domain/lease/lease';
import { formatDuration } from '../../domain/time';
import { leaseFile, leaseLabel, providerEnvFile, runningPartsFile, upLog } from '../../home/lease-files';
import { makeDir, readOrDiscard, writeJson } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { launchDetached, wasLaunched, watchDetached } from '../../system/processes/detached';
import { exec } from '../../system/processes/exec';
import { withStopwatch } from '../../system/stopwatch';
import { confinedInStack } from './confinement';
import { stackOf } from './connection';

const LONGEST_CHECK_MS = 30_000;

const endingFile = (id: string): string => leaseFile(id, 'ending');
const runningAttempts = new Map<string, AbortController>();

/** Aborts the running provisioning attempt, and blocks any later one. */
export function stopProvisioning(id: string): void {
  makeDir(leaseFile(id));
  writeFileSync(endingFile(id), '');
  runningAttempts.get(id)?.abort();
}

/** Runs `work` exclusively for the lease. Returns the fault that it returns or throws. */
function runAttempt(
  lease: Lease,
  cause: LeaseEnd['cause'],
  superseded: AbortSignal,
  work: (stack: Stack) => Promise<LeaseEnd | undefined>,
): Promise<LeaseEnd | undefined> {
  // An earlier attempt may have timed out without being cancelled yet.
  runningAttempts.get(lease.id)?.abort();
  return inTurn(leaseLabel(lease.id), async () => {
    if (existsSync(endingFile(lease.id))) return { cause: 'cancelled', reason: 'it was cancelled' };
    const controller = new AbortController();
    runningAttempts.set(lease.id, controller);
    superseded.addEventListener('abort', () => controller.abort());
    const fault = await (async () => work(stackOf(lease, controller.signal)))().catch(
      (error): LeaseEnd => ({ cause, reason: messageOf(error) }),
    );
    runningAttempts.delete(lease.id);
    // After a freeze, a stale attempt can arrive last and abort the live one. That is no stack fault, so retry.
    controller.signal.throwIfAborted();
    return fault;
  });
}

/** The output of `ready` if it failed; undefined if it passed or is not defined. */
export async function readyFailure(stack: Stack, limitMs: number = LONGEST_CHECK_MS): Promise<string | undefined> {
  const { definition, cwd, env, signal } = stack;
  if (!definition.ready) return undefined;
  const timeoutMs = Math.ceil(Math.max(1000, Math.min(limitMs, LONGEST_CHECK_MS)));
  const [program = '', ...args] = await confinedInStack(stack, ['/bin/sh', '-c', definition.ready]);
  const { code, stdout, stderr } = await exec(program, args, { cwd, env, signal, timeoutMs });
  return code === 0 ? undefined : stdout + stderr;
}

/** Waits until both the provider and `ready` report the stack usable. On timeout, returns what was missing. */
async function waitUntilReady(stack: Stack, leftMs: () => number): Promise<string | undefined> {
  const { id, provider } = stack.lease;
  // A container that is exiting shows as running with no health status, so the check must pass twice.
  let confirmed = !providers[provider].label;
  for (let pause = 20; ; pause = Math.min(pause * 1.5, 1000)) {
    const { running, starting, broken } = await providers[provider].status(stack);
    if (broken) throw new Error(broken);
    const output = starting ? undefined : await readyFailure(stack, leftMs());
    const ready = !starting && output === undefined;
    if (ready && confirmed) return void writeJson(runningPartsFile(id), running);
    confirmed ||= ready;
    if (!ready && leftMs() <= 0) {
      appendFileSync(upLog(id), output ?? '');
      return starting ?? '`ready` did not pass';
    }
    await sleep(pause, undefined, { signal: stack.signal });
  }
}

/** Starts the stack, or attaches to a start in progress, and waits until it is ready. Returns the fault, if any. */
export const bringUp = (lease: Lease, limitMs: number, superseded: AbortSignal): Promise<LeaseEnd | undefined> =>
  runAttempt(lease, 'provision_failed', superseded, (stack) =>
    withStopwatch(async (elapsedMs) => {
      const provider = providers[lease.provider];
      const dir = leaseFile(lease.id, 'up');
      const timedOut = (what: string): LeaseEnd => ({
        cause: 'provision_timeout',
        reason: `${what} within ${formatDuration(limitMs)}`,
      });
      if (!wasLaunched(dir)) {
        if (stack.cwd !== lease.dir) return { cause: 'worktree_gone', reason: `${lease.dir} is gone` };
        if (provider.label) await requireDocker(stack, provider.label);
        const argv = await confinedInStack(stack, await provider.up(stack), dir);
        stack.signal?.throwIfAborted();
        await launchDetached(dir, { argv, cwd: stack.cwd, env: stack.env, mergeOutput: true, startsServices: true });
      }
      const ending = await watchDetached(dir, { limitMs, signal: stack.signal });
      if (ending.ended === 'timed_out') return timedOut('`up` did not finish');
      if (ending.ended === 'lost') throw new Error('`up` was killed');
      if (ending.code !== 0)
        throw new Error([`\`up\` exited with ${ending.code}`, explainRefusedWrite(dir)].filter(Boolean).join('. '));

      if (provider.connection) writeJson(providerEnvFile(lease.id), await provider.connection(stack));
      const missing = await waitUntilReady(stackOf(lease, stack.signal), () => limitMs - elapsedMs());
      return missing === undefined ? undefined : timedOut(missing);
    }),
  );

/** Why a stack that has been up is not healthy now, if it is not. */
export async function healthProblem(lease: Lease, signal?: AbortSignal): Promise<string | undefined> {
  try {
    const stack = stackOf(lease, signal);
    const { running, starting, broken } = await providers[lease.provider].status(stack);
    const stopped = readOrDiscard<string[]>(runningPartsFile(lease.id))?.find((part) => !running.includes(part));
    const statusProblem = broken ?? starting ?? (stopped && `${stopped} had stopped`);
    return statusProblem ?? ((await readyFailure(stack)) === undefined ? undefined : '`ready` did not pass');
  } catch (error) {
    return messageOf(error);
  }
}

export const unhealthyEnd = (problem: string): LeaseEnd => ({
  cause: 'unhealthy',
  reason: `it failed its health check (${problem})`,
});

/** The health check before an idle stack is adopted. Returns the fault, if any. */
export const checkStack = (lease: Lease, superseded: AbortSignal): Promise<LeaseEnd | undefined> =>
  runAttempt(lease, 'unhealthy', superseded, async ({ signal }) => {
    const problem = await healthProblem(lease, signal);
    return problem ? unhealthyEnd(problem) : undefined;
  });

// Tears a stack down and verifies that it is gone.

import { existsSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { explainRefusedWrite } from '../../adapters/confinement/refused-write';
import { removeBuiltImages, removeLabelled, removeStrayProject } from '../../adapters/stacks/docker';
import { ofStack } from '../../adapters/stacks/processes';
import type { Stack } from '../../adapters/stacks/provider';
import { providers } from '../../adapters/stacks/providers';
import type { StackDefinition } from '../../config/stack-definition';
import { messageOf } from '../../domain/errors';
import type { Lease } from '../../domain/lease/lease';
import { envToCleanUp, removeEnv, renewSshAgent } from '../../home/environments';
import {
  dataDir,
  definitionFile,
  leaseFile,
  leaseLabel,
  providerEnvFile,
  readSlot,
  remoteConnectionFile,
  runningPartsFile,
  slotFile,
  unpackedDir,
} from '../../home/lease-files';
import { isDamage, readOrDiscard } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import { isPortInUse } from '../../system/ports';
import {
  launchDetached,
  liveWrapperOf,
  startedFrom,
  stdoutOf,
  terminateDetached,
  wasLaunched,
  watchDetached,
} from '../../system/processes/detached';
import { among, findProcesses } from '../../system/processes/family';
import { endSelected } from '../../system/processes/marks';
import { confinedInStack } from './confinement';
import { stackOf } from './connection';
import { readyFailure, stopProvisioning } from './provision';

// A server may close its port a moment after the command that stops it has returned.
const PORT_GRACE_MS = 1000;

/** Runs the provider's `down`. Returns what went wrong, if anything. */
async function runDown(stack: Stack, dir: string, limitMs: number): Promise<string | undefined> {
  if (!wasLaunched(dir)) {
    const command = await providers[stack.lease.provider].down(stack);
    if (!command) return undefined;
    const argv = await confinedInStack(stack, command, dir);
    await launchDetached(dir, { argv, cwd: stack.cwd, env: stack.env, mergeOutput: true });
  }
  const ending = await watchDetached(dir, { limitMs, signal: stack.signal });
  if (ending.ended === 'exited' && ending.code === 0) return undefined;
  explainRefusedWrite(dir);
  return `\`down\` ${ending.ended === 'exited' ? `exited with ${ending.code}` : 'did not finish'} (see ${stdoutOf(dir)})`;
}

/** Whether a failed `down` counts against the proof: it does if nothing else shows that the stack is gone. */
async function proofDependsOnDown(stack: Stack, limitMs: number): Promise<boolean> {
  const { lease, definition, cwd } = stack;
  const parts = readOrDiscard<string[]>(runningPartsFile(lease.id));
  // `down` cannot be expected to pass on a stack that never came up, or without its worktree.
  if (providers[lease.provider].label || !parts || cwd !== lease.dir) return false;
  return definition.ready ? (await readyFailure(stack, limitMs)) === undefined : parts.length === 0;
}

async function portsStillInUse({ ports }: Lease): Promise<string[]> {
  const deadline = Date.now() + PORT_GRACE_MS;
  const leftovers: string[] = [];
  for (const [name, port] of Object.entries(ports)) {
    while ((await isPortInUse(port)) && Date.now() < deadline) await sleep(50);
    if (await isPortInUse(port)) leftovers.push(`something listens on port ${port} (${name})`);
  }
  return leftovers;
}

/**
 * Loads the stack. If one of its files is damaged, returns enough to end its processes and containers without `down`.
 */
function stackForTeardown(lease: Lease, signal: AbortSignal): { stack: Stack; damage?: string } {
  try {
    return { stack: stackOf(lease, signal) };
  } catch (error) {
    if (!isDamage(error)) throw error;
    log(`\`down\` is left out for the lease ${lease.id}`, error);
    const definition = { provider: lease.provider } as StackDefinition;
    const cwd = existsSync(lease.dir) ? lease.dir : '/';
    const damage = `\`down\` could not be run: ${messageOf(error)}`;
    return { stack: { lease, definition, cwd, env: envToCleanUp(leaseLabel(lease.id)), signal }, damage };
  }
}

async function removeAll(lease: Lease, signal: AbortSignal, attempt: number, limitMs: number): Promise<string[]> {
  // Docker may reach its engine over SSH.
  await renewSshAgent(leaseLabel(lease.id));
  const { stack, damage } = stackForTeardown(lease, signal);
  const { label } = providers[lease.provider];
  const up = leaseFile(lease.id, 'up');
  if (!wasLaunched(up)) return [];
  if (liveWrapperOf(up)) await terminateDetached(up);
  // `down` may end the one process that tied the others to the stack.
  const before = findProcesses(ofStack(lease.id));
  const down = leaseFile(lease.id, `down-${attempt + 1}`);
  const failure = damage ?? (await runDown(stack, down, limitMs));
  const processes = [ofStack(lease.id), startedFrom(down), among(before)];
  await endSelected(...processes);

  const engineFailure = (error: unknown): string[] => [`the engine could not be asked: ${messageOf(error)}`];
  const leftovers = [
    ...(label ? await removeLabelled(stack, label).catch(engineFailure) : []),
    ...findProcesses(...processes).map(({ pid }) => `the process ${pid} still runs`),
    ...(await portsStillInUse(lease)),
  ];
  // An image holds no unit and no port, so it is no part of the proof.
  if (label)
    await removeBuiltImages(stack).catch((error) => log(`could not remove the images of ${lease.project}`, error));
  // A task's agents have this project's name in place of the task's own, and may have run Compose themselves.
  if (!label && lease.task)
    await removeStrayProject(lease.project, stack.env).catch((error) =>
      log(`could not look for ${lease.project} in Docker`, error),
    );
  return failure && (leftovers.length > 0 || (await proofDependsOnDown(stack, limitMs)))
    ? [...leftovers, failure]
    : leftovers;
}

/** Tears the stack down. Returns what is left or failed; an empty list proves the teardown. */
export function tearDown(lease: Lease, attempt: number, limitMs: number, signal: AbortSignal): Promise<string[]> {
  stopProvisioning(lease.id);

  return inTurn(leaseLabel(lease.id), async () => {
    try {
      // Only the latest attempt's log is kept, since retries are unlimited.
      rmSync(leaseFile(lease.id, `down-${attempt}`), { recursive: true, force: true });
      return (await removeAll(lease, signal, attempt, limitMs)).slice(0, 20);
    } catch (error) {
      return [messageOf(error)];
    }
  });
}

/** Removes an ended lease's files, except its logs. */
export async function removeLeaseFiles({ id, slot_key, ended }: Pick<Lease, 'id'> & Partial<Lease>): Promise<void> {
  const slotIsGone = slot_key && (ended?.cause === 'worktree_gone' || ended?.cause === 'task_ended');
  if (slotIsGone && readSlot(slot_key).lease === id) rmSync(slotFile(slot_key), { force: true });
  removeEnv(leaseLabel(id));
  for (const path of [
    definitionFile(id),
    providerEnvFile(id),
    remoteConnectionFile(id),
    dataDir(id),
    unpackedDir(id),
  ]) {
    // A container may have left files that belong to root.
    await rm(path, { recursive: true, force: true }).catch((error) => log(`could not remove ${path}`, error));
  }
}

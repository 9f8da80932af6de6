// Ends what a task's agents and scripts left running: their processes, and a Compose project that they started.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { removeStrayProject } from '../../adapters/stacks/docker';
import { messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { SECOND } from '../../domain/time';
import { envToCleanUp, hasEnv } from '../../home/environments';
import { runDir, runsOf, taskEnvName, taskFile, taskProject } from '../../home/task-files';
import { readOrDiscard, unlessMissing, writeJson } from '../../system/files';
import { inTurn } from '../../system/in-turn';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import { startedFrom } from '../../system/processes/detached';
import { endSelected, marked } from '../../system/processes/marks';

// An operator may be waiting for the task to close. The removal goes on without them.
const REMOVE_WAIT_MS = 2 * SECOND;
const FINDS_THE_ENGINE =
  /^(PATH|HOME|XDG_RUNTIME_DIR|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS|TLS_VERIFY|API_VERSION)|CONTAINER_(HOST|CONNECTION)|SSH_AUTH_SOCK)$/;

/** Exists from a task's end until its project is known to be gone, and holds the variables that reach its engine. */
const pendingFile = (id: string): string => taskFile(id, 'docker.json');

/** Returns why the project may still be there, if it may. */
function removeProject(id: string): Promise<string | undefined> {
  return inTurn(pendingFile(id), async () => {
    const env = readOrDiscard<Env>(pendingFile(id));
    if (!env) return undefined;
    const [problem] = await removeStrayProject(taskProject(id), env).catch((error) => [messageOf(error)]);
    if (!problem) rmSync(pendingFile(id), { force: true });
    return problem;
  });
}

/** Call while the task still has its environment. */
export async function endLeftRunning(id: string): Promise<void> {
  const runs = runsOf(id).map((run) => runDir(id, run));
  await endSelected(marked(taskEnvName(id)), startedFrom(...runs));
  if (runs.length === 0) return;
  // A repeat of this step finds the environment gone.
  if (hasEnv(taskEnvName(id))) {
    const variables = Object.entries(envToCleanUp(taskEnvName(id))).filter(([name]) => FINDS_THE_ENGINE.test(name));
    writeJson(pendingFile(id), Object.fromEntries(variables));
  }
  const removing = removeProject(id)
    .catch(messageOf)
    .then((problem) => problem && log(`any Compose project of ${id} will be removed later: ${problem}`));
  await Promise.race([removing, sleep(REMOVE_WAIT_MS, undefined, { ref: false })]);
}

/** Tries again for the tasks that ended while their engine did not answer, or just before a crash. */
export async function removePendingProjects(): Promise<void> {
  const unreachable = new Set<string>();
  for (const id of unlessMissing(() => readdirSync(inHome('tasks'))) ?? []) {
    // A reopened task has an environment again, and may be using its project.
    if (!existsSync(pendingFile(id)) || hasEnv(taskEnvName(id))) continue;
    const env = readOrDiscard<Env>(pendingFile(id));
    const engine = `${env?.DOCKER_HOST} ${env?.DOCKER_CONTEXT}`;
    // An engine that is switched off is asked once, not once for each task.
    if (!unreachable.has(engine) && (await removeProject(id))?.startsWith('docker failed')) unreachable.add(engine);
  }
}

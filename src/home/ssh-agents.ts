// An SSH agent's socket lasts only as long as a login, and a task can last longer.
import { statSync } from 'node:fs';
import { connect } from 'node:net';
import { isAbsolute } from 'node:path';
import type { Env } from '../domain/process';
import { SECOND } from '../domain/time';
import { readOrDiscard, writeJson } from '../system/files';
import { log } from '../system/log';
import { inHome } from '../system/paths';
import { exec } from '../system/processes/exec';

const KEPT_SOCKETS = 10;

const socketsFile = (): string => inHome('ssh-agents.json');
const knownSockets = (): string[] => readOrDiscard<string[]>(socketsFile()) ?? [];

/** For each dead socket, the one to use. Saved environments keep their own, in case its agent comes back. */
const replacements = new Map<string, string>();

/** Notes the agent of an operator's shell. The latest comes first. */
export function rememberSshAgent({ SSH_AUTH_SOCK: socket }: Env): void {
  if (!socket || !isAbsolute(socket)) return;
  try {
    const known = knownSockets();
    if (known[0] !== socket) writeJson(socketsFile(), [...new Set([socket, ...known])].slice(0, KEPT_SOCKETS));
  } catch (error) {
    log('could not note an SSH agent', error);
  }
}

/** An agent that was killed leaves its socket's file behind. */
const answers = (path: string): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect({ path }, () => {
      resolve(true);
      socket.destroy();
    });
    socket.on('error', () => resolve(false));
  });

/** Anyone can take an old name under /tmp. */
const isOwnAndLive = async (path: string): Promise<boolean> =>
  (await answers(path)) && statSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();

/** The agent of the desktop's present login, for when no command has been run since. */
async function sessionSocket(env: Env): Promise<string | undefined> {
  const options = { env, timeoutMs: 2 * SECOND };
  if (process.platform === 'darwin')
    return (await exec('/bin/launchctl', ['getenv', 'SSH_AUTH_SOCK'], options)).stdout.trim();
  if (!env.XDG_RUNTIME_DIR) return undefined;
  return /^SSH_AUTH_SOCK=(.+)$/m.exec((await exec('systemctl', ['--user', 'show-environment'], options)).stdout)?.[1];
}

async function liveSocket(env: Env): Promise<string | undefined> {
  for (const socket of knownSockets()) if (await isOwnAndLive(socket)) return socket;
  const socket = await sessionSocket(env);
  return socket && (await isOwnAndLive(socket)) ? socket : undefined;
}

/** Checks the agent that `env` names, and chooses another for `withLiveSshAgent` if it is dead. */
export async function checkSshAgent(env: Env): Promise<void> {
  const { SSH_AUTH_SOCK: saved } = env;
  if (!saved) return;
  const live = (await answers(saved)) ? undefined : await liveSocket(env);
  if (live) replacements.set(saved, live);
  else replacements.delete(saved);
}

export function withLiveSshAgent(env: Env): Env {
  const live = replacements.get(env.SSH_AUTH_SOCK ?? '');
  return live ? { ...env, SSH_AUTH_SOCK: live } : env;
}

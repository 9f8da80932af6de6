import { existsSync, rmSync } from 'node:fs';
import type { Env } from '../domain/process';
import { damagedFile, readJson, unlessDamaged, writeJson } from '../system/files';
import { log } from '../system/log';
import { inHome } from '../system/paths';
import { checkSshAgent, withLiveSshAgent } from './ssh-agents';

// These identify the task, run or lease that a process is in. If inherited, they would tie new work to the caller's.
const RUN_CONTEXT =
  /^LAYBY_(MARK_.*|INDEPENDENT|TASK|ROLE|ROUND|RESULT|TICKET|LANE|OWNER|LEASE|STACK_DIR|CHECKOUT|CARRY_PORTS)$/;
// Set by git for its hooks; they would point every git call at the user's checkout.
const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;
// Set by an agent CLI for its children; they would make a task's agent part of the conversation that added the task.
const AGENT_SESSION =
  /^(AI_AGENT|CLAUDE_PROJECT_DIR|CLAUDE_CODE_(ENTRYPOINT|SESSION_ID|SSE_PORT|MESSAGING_\w+|CHILD_NOTES_DIR|LAUNCHED_BY_SESSION_IDS)|CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|SANDBOX(_NETWORK_DISABLED)?))$/;
export const SERVICE_KEY: RegExp = /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN|LINEAR_API_KEY)$/;
const SERVICE_ADDRESS = /^(GH_HOST|LINEAR_API_URL)$/;
const CLAUDE_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';

const fileOf = (name: string): string => inHome('env', `${name}.json`);

/** The part of a caller's environment that work done on its behalf inherits. */
export const inheritable = (env: Env): Env =>
  Object.fromEntries(
    Object.entries(env).filter(([key]) => ![RUN_CONTEXT, GIT_LOCATION, AGENT_SESSION].some((names) => names.test(key))),
  );

/** Keeps a caller's environment out of workflow history, which holds only `name`. */
export const saveEnv = (name: string, env: Env): void => writeJson(fileOf(name), inheritable(env));

/** How a person gives each kind of work a new environment. */
function adviceFor(name: string): string {
  const [kind, id] = name.split('-');
  if (kind === 'task') return `run "layby task resume ${id}" in a shell with the environment that the task needs`;
  if (kind === 'schedule' || kind === 'intake') return `remove the ${kind} and add it again`;
  if (kind === 'dashboard') return 'run "layby dashboard" again';
  return `run "layby ${kind === 'lease' ? 'stack' : 'wait'} cancel ${id}", and ask again`;
}

const savedEnv = (name: string): Env | undefined => readJson<Env>(fileOf(name), adviceFor(name));

/** `CLAUDECODE` is saved only to tell where the work came from. */
const inThisHome = ({ CLAUDECODE: _, ...env }: NodeJS.ProcessEnv): Env =>
  withLiveSshAgent({ ...(env as Env), LAYBY_HOME: inHome() });

/** Call before work that may sign or push. If the saved SSH agent has gone, the environment then names a live one. */
export const renewSshAgent = (name: string): Promise<void> => checkSshAgent(unlessDamaged(() => savedEnv(name)) ?? {});

/** A saved environment; once that is gone, the daemon's own bare one. Throws for one that is damaged. */
export const loadEnv = (name: string): Env => inThisHome(savedEnv(name) ?? process.env);

/** The saved environment of work that is about to run. Throws if it is missing or damaged. */
export function requireEnv(name: string): Env {
  const saved = savedEnv(name);
  if (!saved) throw damagedFile(fileOf(name), 'it is missing', adviceFor(name));
  return inThisHome(saved);
}

/** `loadEnv` for cleanup, which a damaged file must not block: it falls back to the daemon's own environment. */
export function envToCleanUp(name: string): Env {
  const env = unlessDamaged(() => loadEnv(name));
  if (!env) log(`${fileOf(name)} is damaged; cleaning up in the daemon's own environment`);
  return env ?? inThisHome(process.env);
}

/** Work that came from Claude Code lacks its token. A token is for one address and one settings folder. */
const takesClaudeToken = (saved: Env, env: Env): boolean =>
  Boolean(saved.CLAUDECODE || saved[CLAUDE_TOKEN]) &&
  ['ANTHROPIC_BASE_URL', 'CLAUDE_CONFIG_DIR'].every((name) => saved[name] === env[name]);

/**
 * Replaces saved GitHub, Linear and Claude keys, which may have expired, with the caller's. It adds no new key, except
 * the one that Claude Code withheld.
 * A damaged or missing environment is replaced by the caller's whole environment.
 */
export function renewKeys(name: string, env: Env): void {
  const saved = unlessDamaged(() => savedEnv(name));
  if (!saved) {
    log(`${fileOf(name)} was damaged or missing; it is now the environment of whoever resumed`);
    removeEnv(name);
    saveEnv(name, env);
    return;
  }
  const renewed = Object.entries(env).filter(
    ([key, value]) =>
      value && (key === CLAUDE_TOKEN ? takesClaudeToken(saved, env) : SERVICE_KEY.test(key) && saved[key]),
  );
  if (renewed.length > 0) writeJson(fileOf(name), { ...saved, ...Object.fromEntries(renewed) });
}

/** Replaces a saved environment, but keeps GitHub's and Linear's keys and addresses if the new one lacks them. */
export function replaceEnv(name: string, env: Env): void {
  const isKept = (key: string): boolean => !env[key] && (SERVICE_KEY.test(key) || SERVICE_ADDRESS.test(key));
  const kept = Object.entries(savedEnv(name) ?? {}).filter(([key]) => isKept(key));
  saveEnv(name, { ...env, ...Object.fromEntries(kept) });
}

export const hasEnv = (name: string): boolean => existsSync(fileOf(name));

export const removeEnv = (name: string): void => rmSync(fileOf(name), { recursive: true, force: true });

import { existsSync, rmSync } from 'node:fs';
import { readJson, writeJson } from './files';
import { inHome } from './paths';

export type Env = Record<string, string>;

// These say where a process stands inside layby. Passed on, they would tie new work to the caller's run.
const POSITION = /^LAYBY_(MARK_.*|TASK|ROLE|ROUND|RESULT|TICKET|LANE|OWNER|LEASE|STACK_DIR|CARRY_PORTS)$/;
// Set by git for its hooks; they would point every git call at the user's checkout.
const GIT_LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;
export const SERVICE_KEY: RegExp = /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN|LINEAR_API_KEY)$/;

const fileOf = (name: string): string => inHome('env', `${name}.json`);

/** The part of a caller's environment that work done on its behalf inherits. */
export const inheritable = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([key]) => !POSITION.test(key) && !GIT_LOCATION.test(key)));

/** Keeps a caller's environment out of workflow history, which holds only `name`. */
export const saveEnv = (name: string, env: Env): void => writeJson(fileOf(name), inheritable(env));

/** A saved environment; once that is gone, the daemon's own bare one, which is enough to clean up with. */
export const loadEnv = (name: string): Env => ({
  ...(readJson<Env>(fileOf(name)) ?? (process.env as Env)),
  LAYBY_HOME: inHome(),
});

/** Takes the caller's keys for GitHub and Linear in place of saved ones, which may have expired. It adds none. */
export function renewKeys(name: string, env: Env): void {
  const saved = readJson<Env>(fileOf(name)) ?? {};
  const renewed = Object.entries(env).filter(([key, value]) => SERVICE_KEY.test(key) && value && saved[key]);
  if (renewed.length > 0) writeJson(fileOf(name), { ...saved, ...Object.fromEntries(renewed) });
}

export const hasEnv = (name: string): boolean => existsSync(fileOf(name));

export const removeEnv = (name: string): void => rmSync(fileOf(name), { force: true });

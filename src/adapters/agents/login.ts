import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Profile } from '../../config/profile';
import type { Env } from '../../domain/process';
import type { RunRequest } from './runtime';

/** The environment variables and arguments that control an agent CLI's login. */
export interface LoginVariables {
  /** The variable that names the login's folder. */
  dir: string;
  /** Token variables that would override the login in that folder. */
  tokens?: string[];
  /** Variables that switch the CLI from a subscription to pay-per-use billing. */
  payPerUse?: RegExp;
  /** The CLI's arguments for checking the login status, and for signing in. */
  status: string[];
  signIn: string[];
}

export const userHome = (env: Env): string => env.HOME || homedir();

/** Resolves a path from a settings file. A relative one starts at the user's home, since worktrees vary by task. */
export const userPath = (path: string, env: Env): string =>
  resolve(userHome(env), /^~(?:\/|$)/.test(path) ? join('.', path.slice(1)) : path);

export const loginDirEnv = (env: Env, profile: Profile | undefined, login: LoginVariables | undefined): Env =>
  profile?.login_dir && login ? { [login.dir]: userPath(profile.login_dir, env) } : {};

function isWithheld(name: string, profile: Profile, { tokens = [], payPerUse }: LoginVariables): boolean {
  return (
    Boolean(!profile.pay_per_use && payPerUse?.test(name)) || (profile.login_dir !== undefined && tokens.includes(name))
  );
}

/** The caller's environment, signed in as the profile says. */
export function loginEnv({ env, profile }: Pick<RunRequest, 'env' | 'profile'>, login: LoginVariables): Env {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !isWithheld(name, profile, login)));
  return { ...kept, ...loginDirEnv(env, profile, login) };
}

/** The caller's variables that the agent does not get, and that the profile does not replace. */
export const withheldNames = ({ env, profile }: Pick<RunRequest, 'env' | 'profile'>, login: LoginVariables): string[] =>
  Object.keys(env).filter((name) => env[name] && isWithheld(name, profile, login) && !profile.env[name]);

/** A hint for a failed sign-in, for a user whose only login was an API key that layby withheld. */
export function withheldHint(env: Env, profile: Profile | undefined, login: LoginVariables | undefined): string {
  if (!profile || !login) return '';
  const names = withheldNames({ env, profile }, login).filter((name) => login.payPerUse?.test(name));
  if (names.length === 0) return '';
  return ` (layby withheld ${names.join(' and ')}; to be billed by use, set \`pay_per_use: true\` on a profile in config.yaml.)`;
}

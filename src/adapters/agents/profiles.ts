import { basename, resolve } from 'node:path';
import which from 'which';
import type { HomeConfig } from '../../config/home-config';
import { type Profile, profileSchema } from '../../config/profile';
import { RUNTIME_NAMES } from '../../domain/agent/agent';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import type { ProfileRules } from '../../domain/quota/hold';
import type { ProfileInfo } from '../../domain/task/state';
import { shortHash } from '../../system/hash';
import { runtimes } from './runtimes';

const digest = (text: string): string => shortHash(text, 6);

const onPath = (program: string, env: Env): string | undefined =>
  which.sync(program, { path: env.PATH ?? '/usr/bin:/bin', nothrow: true }) ?? undefined;

/** The configured profiles, then one for each agent CLI on the caller's `PATH`. */
export function profilesFor(config: HomeConfig, env: Env): Map<string, Profile> {
  const profiles = new Map(Object.entries(config.profiles));
  for (const runtime of RUNTIME_NAMES) {
    const { bin } = runtimes[runtime];
    if (bin && !profiles.has(runtime) && onPath(bin, env)) profiles.set(runtime, profileSchema.parse({ runtime }));
  }
  return profiles;
}

export function requireProfile(profiles: Map<string, Profile>, name: string | undefined): Profile {
  const profile = name === undefined ? undefined : profiles.get(name);
  if (profile) return profile;
  const message =
    profiles.size > 0
      ? `There is no profile "${name}"; use ${[...profiles.keys()].join(', ')}, or add it to config.yaml.`
      : `There is no ${name ? `profile "${name}"` : 'agent'}: install claude, codex or cursor-agent, or add a profile to config.yaml.`;
  throw new LaybyError('invalid', message, { code: 'UNKNOWN_PROFILE' });
}

/** The absolute path of a profile's program. A relative `bin` is resolved against `cwd`. */
export function requireBin(name: string, profile: Profile, env: Env, cwd: string): string {
  const bin = (profile.bin ?? runtimes[profile.runtime].bin ?? '').replace(/^~(?=\/)/, () => env.HOME ?? '~');
  const found = onPath(bin.includes('/') ? resolve(cwd, bin) : bin, { ...env, ...profile.env });
  if (found) return found;
  const message = `The program "${bin}" of the profile ${name} was not found or is not executable; install it, or correct \`bin\` in config.yaml.`;
  throw new LaybyError('invalid', message, { code: 'AGENT_NOT_FOUND' });
}

export function accountName(host: string, name: string, { account, runtime, login_dir }: Profile): string {
  if (account) return account;
  if (runtime === 'command') return name;
  const login = login_dir
    ? `-${basename(login_dir).replace(/^\.|[^\w.-]/g, '')}-${digest(resolve('/', login_dir))}`
    : '';
  return `${runtime}${login}@${host}`;
}

export const profileRules = ({ hours, fresh_at, pause_at }: Profile): ProfileRules => ({
  hours,
  freshAt: fresh_at,
  pauseAt: pause_at,
});

export const profileFacts = (host: string, name: string, profile: Profile): ProfileInfo => ({
  account: accountName(host, name, profile),
  login: accountName(host, name, { ...profile, account: undefined }),
  model: profile.model,
  fallback: profile.fallback,
  runtime: profile.runtime,
  ...profileRules(profile),
  payPerUse: profile.pay_per_use,
  digest: digest(JSON.stringify(profile)),
});

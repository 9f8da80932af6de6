import { loginEnv } from '../../adapters/agents/login';
import { profilesFor, requireBin } from '../../adapters/agents/profiles';
import { runtimes } from '../../adapters/agents/runtimes';
import type { Profile } from '../../config/profile';
import { messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { shellQuote } from '../../domain/text';
import { type Diagnosis, type DoctorCheck, fail, type Installation, ok, warn } from './diagnosis';
import { probe } from './probe';

const keysIn = (env: Env, payPerUse?: RegExp): string[] =>
  Object.keys(env).filter((name) => env[name] && payPerUse?.test(name));

async function checkProfile(name: string, profile: Profile, { env, config, repo }: Installation): Promise<Diagnosis[]> {
  const check = `profile ${name}`;
  // A CLI that merely happens to be on PATH may be one that the user never means to use.
  const broken = Object.hasOwn(config.profiles, name) ? fail : warn;
  let bin: string;
  try {
    bin = requireBin(name, profile, env, repo ?? process.cwd());
  } catch (error) {
    const [detail = '', fix = ''] = messageOf(error).split(/; (?=install)/);
    return [fail(check, detail, fix)];
  }
  // Do not probe a `command` agent: it can be any program, and running it could start real work.
  const { login, requireGatewayKey } = runtimes[profile.runtime];
  if (!login) return [ok(check, bin)];

  try {
    requireGatewayKey?.({ env, profile });
  } catch (error) {
    const [detail = '', fix = ''] = messageOf(error).split(/\. (?=To use the gateway)/);
    return [broken(check, detail, fix)];
  }

  const runEnv = { ...loginEnv({ env, profile }, login), ...profile.env };
  const version = await probe(runEnv, bin, '--version');
  if (version.code !== 0) return [broken(check, `${bin} does not run: ${version.said}`, 'install it again')];
  const billed = keysIn(runEnv, login.payPerUse);
  if (billed.length > 0) {
    const detail = `${version.said}; ${billed.join(', ')} overrides any subscription, so each run is billed`;
    const fix = 'remove it from the env of the profile, or say pay_per_use: true';
    return [profile.pay_per_use ? ok(check, detail) : warn(check, detail, fix)];
  }

  const folder = profile.login_dir ? `${login.dir}=${shellQuote(runEnv[login.dir] ?? '')} ` : '';
  const signIn = folder + [bin, ...login.signIn].map(shellQuote).join(' ');
  const { code, said } = await probe(runEnv, bin, ...login.status);
  const signedIn = code === 0 && !/not (logged in|authenticated)/i.test(said);
  const state = signedIn
    ? ok(check, `${version.said}, logged in`)
    : broken(check, `${version.said}, not logged in`, signIn);
  const withheld = keysIn(env, login.payPerUse);
  if (withheld.length === 0) return [state];
  const detail = `${withheld.join(', ')} is set and would override a subscription, so layby withholds it`;
  return [state, warn(check, detail, 'unset it, or say pay_per_use: true on the profile to be billed by it')];
}

export const profiles: DoctorCheck = async (installation) => {
  const all = [...profilesFor(installation.config, installation.env)];
  if (all.length > 0)
    return (await Promise.all(all.map(([name, profile]) => checkProfile(name, profile, installation)))).flat();
  const fix = 'install claude, codex or cursor-agent, or add a profile to config.yaml';
  return warn('profiles', 'there is no agent, so no task can run', fix);
};

/** On Linux, claude's sandbox is made of other programs. */
export const sandbox: DoctorCheck = async ({ config, env }) => {
  const needed = [...profilesFor(config, env).values()].some((each) => each.runtime === 'claude' && each.sandbox);
  if (process.platform !== 'linux' || !needed) return [];
  const fix = 'install bubblewrap and socat and allow user namespaces, or say sandbox: false on the profile';
  const tried = await probe(env, 'bwrap', '--unshare-all', '--ro-bind', '/', '/', 'socat', '-V');
  return tried.code === 0 ? ok('sandbox', 'bubblewrap works') : warn('sandbox', `it cannot start: ${tried.said}`, fix);
};

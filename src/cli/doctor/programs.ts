import { type RepoConfig, readRepoConfig } from '../../config/repo-config';
import { findTemporal } from '../../daemon/server/binary';
import { type DoctorCheck, fail, type Installation, ok, warn } from './diagnosis';
import { probe } from './probe';

// git 2.31 brought `--path-format` and settings from the environment.
const MIN_VERSIONS = { node: '20.19', git: '2.31' };

const isAtLeast = (version: string, minimum: string): boolean =>
  version.localeCompare(minimum, 'en', { numeric: true }) >= 0;

/** A malformed file has a finding of its own. */
export function settingsOf({ repo }: Installation): RepoConfig | undefined {
  try {
    return repo ? readRepoConfig(repo) : undefined;
  } catch {
    return undefined;
  }
}

export const node: DoctorCheck = () =>
  isAtLeast(process.versions.node, MIN_VERSIONS.node)
    ? ok('node', process.versions.node)
    : fail('node', `${process.versions.node} is too old`, `install Node ${MIN_VERSIONS.node} or later`);

export const git: DoctorCheck = async ({ env }) => {
  const version = /\d+(\.\d+)+/.exec((await probe(env, 'git', '--version')).said)?.[0];
  if (version && isAtLeast(version, MIN_VERSIONS.git)) return ok('git', version);
  return fail('git', version ? `${version} is too old` : 'not installed', `install git ${MIN_VERSIONS.git} or later`);
};

export const temporal: DoctorCheck = async ({ env, config }) => {
  if (config.temporal) return ok('temporal', `the cluster at ${config.temporal.address}, so no binary is needed`);
  const binary = await findTemporal();
  if (!binary) return warn('temporal', 'not installed yet', '"layby start" downloads it');
  const { code, said } = await probe(env, binary, '--version');
  if (code === 0) return ok('temporal', `${said}, at ${binary}`);
  return fail('temporal', `${binary} does not run: ${said}`, 'replace it, or name another in LAYBY_TEMPORAL_BIN');
};

export const gh: DoctorCheck = async (installation) => {
  const needed = settingsOf(installation)?.task.deliver === 'pr';
  const { code } = await probe(installation.env, 'gh', 'auth', 'status');
  if (code === 0) return ok('gh', 'logged in');
  if (code !== 127) return (needed ? fail : warn)('gh', 'not logged in, or GitHub cannot be reached', 'gh auth login');
  if (needed) return fail('gh', 'not installed, and layby.yaml delivers pull requests', 'install the GitHub CLI');
  return ok('gh', 'not installed; only pull requests, issues and CI waits need it');
};

export const docker: DoctorCheck = async (installation) => {
  const { env } = installation;
  const providers = new Set(Object.values(settingsOf(installation)?.stacks ?? {}).map(({ provider }) => provider));
  const { code, said } = await probe(env, 'docker', 'version', '--format', '{{.Server.Version}}');
  if (code !== 0) {
    const [state, fix] =
      code === 127 ? ['not installed', 'install Docker'] : ['its engine does not answer', 'start Docker'];
    if (providers.has('compose') || providers.has('supabase'))
      return fail('docker', `${state}, and a stack in layby.yaml needs it`, fix);
    return ok('docker', `${state}; only compose and supabase stacks need it`);
  }
  const lacks = async (program: string, ...args: string[]): Promise<boolean> =>
    (await probe(env, program, ...args)).code !== 0;
  if (
    providers.has('compose') &&
    (await lacks('docker', 'compose', 'version')) &&
    (await lacks('docker-compose', 'version'))
  )
    return fail('docker', 'Compose is not installed', 'install Docker Compose 2');
  return ok('docker', `engine ${said}`);
};

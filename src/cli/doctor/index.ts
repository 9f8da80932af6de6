import { worktreeOf } from '../../adapters/git/find-root';
import { call } from '../../client/call';
import { lastValidConfig } from '../../config/home-config';
import { messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { daemon, database, hosts, service } from './daemon';
import { type Diagnosis, type DoctorCheck, fail, type Installation } from './diagnosis';
import { disk, homeFile, permissions, repoFile } from './files';
import { health } from './health';
import { leakedProcesses, leakedStacks } from './leaks';
import { neededPrograms } from './needed-programs';
import { profiles, sandbox } from './profiles';
import { docker, gh, git, node, temporal } from './programs';

/** In the order of the report. The name is for a check that throws. */
const CHECKS: Record<string, DoctorCheck> = {
  node,
  git,
  programs: neededPrograms,
  temporal,
  'config.yaml': homeFile,
  'layby.yaml': repoFile,
  profiles,
  sandbox,
  gh,
  docker,
  permissions,
  disk,
  database,
  daemon,
  health,
  hosts,
  service,
  stacks: leakedStacks,
  processes: leakedProcesses,
};

export interface NamedDiagnosis extends Omit<Diagnosis, 'repair'> {
  /** `--fix` can repair it. */
  fixable?: boolean;
  fixed?: boolean;
}

async function run(name: string, check: DoctorCheck, installation: Installation): Promise<Diagnosis[]> {
  try {
    return [await check(installation)].flat();
  } catch (error) {
    return [fail(name, messageOf(error), 'correct that, and run "layby doctor" again')];
  }
}

async function report({ repair, ...finding }: Diagnosis, fix: boolean): Promise<NamedDiagnosis> {
  if (!repair) return finding;
  if (!fix) return { ...finding, fixable: true };
  try {
    await repair();
    return { ...finding, status: 'ok', fixed: true };
  } catch (error) {
    return { ...finding, detail: `${finding.detail}; the fix failed: ${messageOf(error)}`, fixed: false };
  }
}

/** Runs every check concurrently. It queries a running daemon, but never starts one. */
export async function runChecks(fix: boolean): Promise<NamedDiagnosis[]> {
  const status = await call('status', {}, { start: false }).catch((error) => {
    // Inside a sandbox, no check would see the machine as it is.
    if (error?.details?.code === 'SOCKET_BLOCKED') throw error;
    return undefined;
  });
  const installation = { env: process.env as Env, config: lastValidConfig(), repo: worktreeOf(process.cwd()), status };
  const findings = await Promise.all(Object.entries(CHECKS).map(([name, check]) => run(name, check, installation)));
  return Promise.all(findings.flat().map((finding) => report(finding, fix)));
}

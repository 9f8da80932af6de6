import { readdirSync } from 'node:fs';
import { settingPath } from '../../../config/cluster';
import { lastValidConfig } from '../../../config/home-config';
import type { Profile } from '../../../config/profile';
import { taskFile } from '../../../home/task-files';
import { readJson, unlessDamaged, unlessMissing } from '../../../system/files';
import { inHome } from '../../../system/paths';
import { realPathOf } from './real-path';

const SECRET_PATHS = ['payload.key', 'env', 'dashboard.json', 'ui.json', 'config.yaml'];

const hasEnv = (profiles: Record<string, Profile> = {}): boolean =>
  Object.values(profiles).some(({ env }) => Object.keys(env ?? {}).length > 0);

/** A task keeps its copy when config.yaml changes. Only a task that has not ended has one, and a saved environment. */
const someTaskFrozeEnv = (): boolean =>
  (unlessMissing(() => readdirSync(inHome('env'))) ?? [])
    .flatMap((name) => /^task-(.+)\.json$/.exec(name)?.[1] ?? [])
    .some((id) => hasEnv(unlessDamaged(() => readJson(taskFile(id, 'profiles.json')))));

/** The files and folders that hold layby's secrets, which no agent needs to read. A path may contain `*`. */
export function secretPaths(): string[] {
  const { temporal, profiles } = lastValidConfig();
  const tlsKey = typeof temporal?.tls === 'object' ? temporal.tls.key : undefined;
  // A glob slows every command, and a task's frozen profile holds secrets only in `env`, so add it only if needed.
  const frozen = (hasEnv(profiles) || someTaskFrozeEnv()) && 'tasks/*/profiles.json';
  const paths = [...SECRET_PATHS, frozen, temporal?.key_file, temporal?.api_key_file, tlsKey];
  return [...new Set(paths.flatMap((path) => (path ? realPathOf(settingPath(path)) : [])))];
}

import { settingPath } from '../../../config/cluster';
import { lastValidConfig } from '../../../config/home-config';
import { realPathOf } from './real-path';

const SECRET_PATHS = ['payload.key', 'env', 'dashboard.json', 'ui.json', 'config.yaml'];

/** The files and folders that hold layby's secrets, which no agent needs to read. A path may contain `*`. */
export function secretPaths(): string[] {
  const { temporal, profiles } = lastValidConfig();
  const tlsKey = typeof temporal?.tls === 'object' ? temporal.tls.key : undefined;
  // A glob slows every command, and a task's frozen profile holds secrets only in `env`, so add it only if needed.
  const frozen = Object.values(profiles).some(({ env }) => Object.keys(env).length > 0) && 'tasks/*/profiles.json';
  const paths = [...SECRET_PATHS, frozen, temporal?.key_file, temporal?.api_key_file, tlsKey];
  return [...new Set(paths.flatMap((path) => (path ? realPathOf(settingPath(path)) : [])))];
}

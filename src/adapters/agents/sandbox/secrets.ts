import { settingPath } from '../../../config/cluster';
import { lastValidConfig } from '../../../config/home-config';
import { realPathOf } from './real-path';

const ALWAYS = ['payload.key', 'env', 'dashboard.json', 'ui.json', 'config.yaml'];

/** The files and folders that hold layby's secrets, which no agent needs to read. One may have a `*`. */
export function secretPaths(): string[] {
  const { temporal, profiles } = lastValidConfig();
  const tlsKey = typeof temporal?.tls === 'object' ? temporal.tls.key : undefined;
  // A pattern costs each command a search, and a task's copy of a profile holds a secret only in its `env`.
  const frozen = Object.values(profiles).some(({ env }) => Object.keys(env).length > 0) && 'tasks/*/profiles.json';
  const paths = [...ALWAYS, frozen, temporal?.key_file, temporal?.api_key_file, tlsKey];
  return [...new Set(paths.flatMap((path) => (path ? realPathOf(settingPath(path)) : [])))];
}

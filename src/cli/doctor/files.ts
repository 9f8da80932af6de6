import { accessSync, chmodSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readHomeConfig } from '../../config/home-config';
import { readRepoConfig } from '../../config/repo-config';
import { messageOf } from '../../domain/errors';
import { shellQuote } from '../../domain/text';
import { inHome } from '../../system/paths';
import { type Diagnosis, type DoctorCheck, fail, ok, warn } from './diagnosis';

function checkConfigFile(name: string, folder: string, read: () => unknown): Diagnosis {
  try {
    read();
    return ok(name, existsSync(join(folder, name)) ? 'valid' : 'absent, so the defaults apply');
  } catch (error) {
    return fail(name, messageOf(error), 'correct the file');
  }
}

export const homeFile: DoctorCheck = () => checkConfigFile('config.yaml', inHome(), readHomeConfig);
export const repoFile: DoctorCheck = ({ repo }) =>
  repo ? checkConfigFile('layby.yaml', repo, () => readRepoConfig(repo)) : [];

/** The home, or the folder in which it will be made. */
const nearestExisting = (path: string = inHome()): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** These hold the key, the histories and callers' environments. */
const PRIVATE = ['', 'payload.key', 'temporal.db', 'env', 'socket'];

export const permissions: DoctorCheck = () => {
  const folder = nearestExisting();
  try {
    accessSync(`${folder}/.`, constants.W_OK | constants.X_OK);
  } catch {
    return fail('permissions', `${folder} is not a folder that you can write`, 'correct that, or set LAYBY_HOME');
  }
  const modeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
  const open = PRIVATE.map((name) => inHome(name)).filter((path) => modeOf(path) & 0o077);
  if (open.length === 0) return ok('permissions', `${inHome()} ${folder === inHome() ? 'is private' : 'can be made'}`);
  const makePrivate = (): void => {
    for (const path of open) chmodSync(path, modeOf(path) & 0o700);
  };
  return warn(
    'permissions',
    `open to other users: ${open.join(', ')}`,
    `chmod go= ${open.map(shellQuote).join(' ')}`,
    makePrivate,
  );
};

export const disk: DoctorCheck = () => {
  const { bavail, bsize } = statfsSync(nearestExisting());
  const gigabytes = (bavail * bsize) / 2 ** 30;
  const detail = `${gigabytes.toFixed(1)} GB free`;
  if (gigabytes >= 2) return ok('disk', detail);
  return (gigabytes < 0.2 ? fail : warn)('disk', detail, 'free some, for instance with "layby prune"');
};

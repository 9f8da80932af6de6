import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, linkSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { LaybyError } from '../domain/errors';
import {
  errorCode,
  makeDir,
  readOrDiscard,
  readText,
  syncToDisk,
  unlessDamaged,
  writeAtomic,
  writeJson,
} from '../system/files';
import { inHome } from '../system/paths';

/** The layout of the home and of its workflows' data. */
export const HOME_FORMAT = 2;

export interface HomeIdentity {
  format: number;
  /** Distinguishes this home from another that claims the same name. */
  id: string;
  /** Fixed at the first start, because a Mac's host name changes with its network. */
  host: string;
}

/** For the few files without which the database is useless. Of two hosts that write one at once, the first wins. */
function writeOnce(path: string, content: string): void {
  const tempFile = `${path}.${randomBytes(4).toString('hex')}`;
  writeAtomic(tempFile, content);
  try {
    linkSync(tempFile, path);
    syncToDisk(dirname(path));
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(tempFile);
  }
}

function homeId(): string {
  const file = inHome('home.id');
  if (existsSync(file) && !/^[0-9a-f]{16}$/.test(unlessDamaged(() => readText(file)) ?? ''))
    rmSync(file, { recursive: true });
  if (!existsSync(file)) writeOnce(file, randomBytes(8).toString('hex'));
  return readText(file) ?? '';
}

/** Creates the home on first use and returns its identity, which `saveHomeIdentity` stores. */
export function openHome(configuredHost: string | undefined): HomeIdentity {
  const saved = readOrDiscard<HomeIdentity>(inHome('home.json'));
  if (saved && saved.format > HOME_FORMAT) {
    const message = `${inHome()} was written by a newer layby (format ${saved.format}; this one reads up to ${HOME_FORMAT}); upgrade layby.`;
    throw new LaybyError('invalid', message, { code: 'HOME_TOO_NEW' });
  }
  chmodSync(makeDir(inHome()), 0o700);
  if (saved && configuredHost && configuredHost !== saved.host) {
    const message = `This home's host is named "${saved.host}", and its workflows are filed under that name; remove "host: ${configuredHost}" from config.yaml or use a new LAYBY_HOME.`;
    throw new LaybyError('invalid', message, { code: 'HOST_RENAMED' });
  }
  // Records are upgraded as they are read. The new number keeps out a layby that could not replay what follows.
  if (saved && saved.format < HOME_FORMAT) writeJson(inHome('home.json'), { ...saved, format: HOME_FORMAT });
  if (saved) return { ...saved, format: HOME_FORMAT };
  const machine =
    hostname()
      .split('.')[0]
      ?.replace(/[^\w-]|^[_-]/g, '') || 'local';
  return { format: HOME_FORMAT, id: homeId(), host: configuredHost ?? machine.slice(0, 64) };
}

/** Makes the host's name permanent. A fleet host claims the name first, so that a refused name can be changed. */
export function saveHomeIdentity(home: HomeIdentity): void {
  if (!existsSync(inHome('home.json'))) writeOnce(inHome('home.json'), JSON.stringify(home));
}

/** The key that encrypts all payloads, created if `path` does not exist. */
export function payloadKey(path: string): Buffer {
  if (!existsSync(path)) writeOnce(path, `${randomBytes(32).toString('hex')}\n`);
  const text = unlessDamaged(() => readText(path))?.trim() ?? '';
  if (/^[0-9a-f]{64}$/i.test(text)) return Buffer.from(text, 'hex');
  throw new LaybyError('unauthenticated', `${path} is not a payload key (64 hexadecimal digits); restore it.`);
}

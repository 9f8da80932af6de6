import { lstatSync } from 'node:fs';
import { LaybyError } from '../domain/errors';
import { makeDir } from './files';

/** Makes a private folder where another user may have been first, as under /tmp. */
export function makeOwnFolder(path: string): string {
  const folder = lstatSync(makeDir(path));
  if (folder.isDirectory() && folder.uid === process.getuid?.()) return path;
  throw new LaybyError('invalid', `${path} belongs to another user; remove it or choose another LAYBY_HOME.`);
}

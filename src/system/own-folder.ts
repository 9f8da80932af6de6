import { lstatSync } from 'node:fs';
import { LaybyError } from '../domain/errors';
import { makeDir } from './files';

/** Creates a private folder in a shared place such as /tmp. Throws if another user already owns it. */
export function makeOwnFolder(path: string): string {
  const folder = lstatSync(makeDir(path));
  if (folder.isDirectory() && folder.uid === process.getuid?.()) return path;
  throw new LaybyError('invalid', `${path} belongs to another user; remove it or choose another LAYBY_HOME.`);
}

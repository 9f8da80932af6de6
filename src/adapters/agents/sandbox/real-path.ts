import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unlessInaccessible } from '../../../system/files';

/** Sandboxes match real paths, and a home may be behind a symlink, as /tmp is on macOS. The path need not exist. */
export const realPathOf = (path: string): string =>
  unlessInaccessible(() => realpathSync(path)) ?? join(realPathOf(dirname(path)), basename(path));

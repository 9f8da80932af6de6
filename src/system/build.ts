import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from './paths';

export interface Build {
  /** A hash of the source. */
  id: string;
  version: string;
  at: number;
  /** Where it is installed, and the Node that runs it. An earlier layby sends neither. */
  folder?: string;
  node?: string;
}

const buildIn = (folder: string): Build => JSON.parse(readFileSync(join(folder, 'dist/build.json'), 'utf8'));

/** The build that this process runs. */
export const BUILD: Build = { ...buildIn(PACKAGE_ROOT), folder: PACKAGE_ROOT, node: process.execPath };

export const isNewer = (build: Build, than: Build): boolean =>
  build.id !== than.id &&
  (build.version === than.version
    ? build.at > than.at
    : build.version.localeCompare(than.version, 'en', { numeric: true }) > 0);

/** The path of a build's Node binary or daemon script, if it no longer exists, as after an upgrade. */
export const missingBuildPath = ({ node, folder }: Build): string | undefined =>
  [node, folder && join(folder, 'dist/daemon.js')].find((path) => path && !existsSync(path));

/** The missing path of this process's own installation. Code loads lazily, so a replaced build counts as missing. */
export function missingInstallPath(): string | undefined {
  try {
    return missingBuildPath(BUILD) ?? (buildIn(PACKAGE_ROOT).id === BUILD.id ? undefined : PACKAGE_ROOT);
  } catch {
    return PACKAGE_ROOT;
  }
}

/** Whether this daemon should end, so that a caller of that build starts its own. */
export const shouldYieldToBuild = (caller: Build): boolean =>
  (isNewer(caller, BUILD) || missingInstallPath() !== undefined) && !missingBuildPath(caller);

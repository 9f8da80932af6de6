import { constants, copyFileSync, existsSync, linkSync, mkdtempSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { makeDir, syncToDisk } from '../../system/files';
import { sha256 } from '../../system/hash';
import { log } from '../../system/log';
import { inHome, PACKAGE_ROOT } from '../../system/paths';
import { exec } from '../../system/processes/exec';
import { download } from '../../system/proxy';

const VERSION = '1.7.0';
const SHA256: Record<string, string> = {
  linux_amd64: '8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed',
  linux_arm64: 'f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3',
  darwin_amd64: 'a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c',
  darwin_arm64: '88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda',
};
// Older servers lack update-with-start and eager starts, or have them switched off.
const MIN_SERVER_MINOR = 29;
/** Where `npm start` and `npm test` leave the binary in a checkout. */
const CHECKOUT_COPY = join(PACKAGE_ROOT, '.cache/temporal');

function binaryFromEnv(): string | undefined {
  const name = process.env.LAYBY_TEMPORAL_BIN;
  if (!name) return undefined;
  const found = which.sync(name, { nothrow: true });
  if (found) return found;
  throw new LaybyError(
    'invalid',
    `LAYBY_TEMPORAL_BIN is ${name}, which is not an executable file; correct or unset it.`,
  );
}

/** A usable binary that needs no download. */
export async function findTemporal(): Promise<string | undefined> {
  const known = binaryFromEnv() ?? [inHome('bin/temporal'), CHECKOUT_COPY].find((path) => existsSync(path));
  if (known) return known;
  const onPath = which.sync('temporal', { nothrow: true });
  const minor = onPath && /Server 1\.(\d+)/.exec((await exec(onPath, ['--version'])).stdout)?.[1];
  return onPath && Number(minor) >= MIN_SERVER_MINOR ? onPath : undefined;
}

/** For a checkout's set-up: a binary that tests and the demo can use. */
export const provideTemporal = async (): Promise<string> => (await findTemporal()) ?? install(CHECKOUT_COPY);

/** The binary for this home's server. SQLite is not migrated between server versions, so a home keeps its own copy. */
export async function temporalForHome(): Promise<string> {
  const homeCopy = inHome('bin/temporal');
  const found = await findTemporal();
  if (!found) return install(homeCopy);
  if (found === homeCopy || binaryFromEnv()) return found;
  const tempFile = join(makeDir(dirname(homeCopy)), 'temporal.tmp');
  rmSync(tempFile, { force: true });
  try {
    linkSync(realpathSync(found), tempFile);
  } catch {
    copyFileSync(found, tempFile, constants.COPYFILE_FICLONE);
  }
  return renameDurably(tempFile, homeCopy);
}

function renameDurably(tempFile: string, target: string): string {
  syncToDisk(tempFile);
  renameSync(tempFile, target);
  syncToDisk(dirname(target));
  return target;
}

/** Removes the home's copy if it does not run, so that it is installed again. Returns whether it did. */
export async function discardDamagedTemporal(): Promise<boolean> {
  const homeCopy = inHome('bin/temporal');
  if (binaryFromEnv() || (await exec('/bin/sh', ['-c', '"$0" --version', homeCopy])).stdout.includes('Server'))
    return false;
  log(`${homeCopy} is damaged; it is discarded, and made again`);
  rmSync(homeCopy, { recursive: true, force: true });
  return true;
}

async function install(target: string): Promise<string> {
  console.error(`Installing the Temporal CLI ${VERSION}…`);
  const scratch = mkdtempSync(join(makeDir(dirname(target)), 'install-'));
  const problems: string[] = [];
  try {
    for (const source of [fromRelease, fromConda]) {
      try {
        return renameDurably(await source(scratch), target);
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  const message = `The Temporal CLI could not be installed (${problems.join('; ')}). Put \`temporal\` ${VERSION} on PATH, or name it in LAYBY_TEMPORAL_BIN.`;
  throw new LaybyError('unreachable', message, { code: 'NO_TEMPORAL' });
}

async function fromRelease(scratch: string): Promise<string> {
  const platform = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const url = `https://github.com/temporalio/cli/releases/download/v${VERSION}/temporal_cli_${VERSION}_${platform}.tar.gz`;
  const archive = await download(url, process.env as Env);
  if (!archive) throw new Error('the official release could not be downloaded');
  if (sha256(archive) !== SHA256[platform]) {
    throw new Error('the download did not match its checksum');
  }
  const { extract } = await import('tar');
  extract({ cwd: scratch, sync: true }, ['temporal']).end(archive);
  return join(scratch, 'temporal');
}

async function fromConda(scratch: string): Promise<string> {
  const prefix = join(scratch, 'env');
  const where = ['--root-prefix', join(scratch, 'root'), '--prefix', prefix];
  const what = ['--override-channels', '--channel', 'conda-forge', `temporalio-cli=${VERSION}`];
  const { code, stderr } = await exec('micromamba', ['create', '--yes', '--quiet', ...where, ...what]);
  if (code !== 0)
    throw new Error(code === 127 ? 'micromamba is not installed' : `micromamba: ${stderr.trim().slice(-300)}`);
  return join(prefix, 'bin/temporal');
}

// What the result of `install.run` depends on. Two checkouts with the same key can share it.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gitPaths, gitSucceeds } from '../../../adapters/git/git';
import type { Env } from '../../../domain/process';
import type { Install } from '../../../domain/task/install';
import { unlessInaccessible } from '../../../system/files';
import { sha256, shortHash } from '../../../system/hash';
import { exec } from '../../../system/processes/exec';

const pathspecs = ({ key }: Install): string[] => key.flatMap((glob) => [`:(glob)${glob}`, `:(glob)${glob}/**`]);

/** The files of `key`, with a hash of each. A wildcard skips ignored files, such as a build's `dist/package.json`. */
export async function keyFiles(checkout: string, env: Env, install: Install): Promise<[string, string][]> {
  const which = ['--cached', '--others', '--exclude-standard'];
  const listed = await gitPaths(checkout, env, 'ls-files', '-z', ...which, '--', ...pathspecs(install));
  return [...new Set([...listed, ...install.key])]
    .sort()
    .filter((path) => unlessInaccessible(() => statSync(join(checkout, path)))?.isFile())
    .map((path) => [path, sha256(readFileSync(join(checkout, path)))]);
}

/** Native modules are built for one Node. It is asked in the user's checkout, since no agent writes there. */
async function nodeOf(repo: string, env: Env): Promise<string> {
  return (await exec('node', ['--version'], { cwd: existsSync(repo) ? repo : '/', env })).stdout;
}

export async function installKey(
  { repo, git_dir }: { repo: string; git_dir: string },
  checkout: string,
  env: Env,
  install: Install,
): Promise<string> {
  const [files, node] = await Promise.all([keyFiles(checkout, env, install), nodeOf(repo, env)]);
  // With NODE_ENV=production, package managers leave out the development dependencies.
  const machine = [process.platform, process.arch, node, env.NODE_ENV === 'production'];
  return shortHash(JSON.stringify([git_dir, install.run, install.paths, files, machine]), 24);
}

export const keyFilesDiffer = async (checkout: string, env: Env, install: Install, commit: string): Promise<boolean> =>
  !(await gitSucceeds(checkout, env, 'diff', '--quiet', commit, '--', ...pathspecs(install)));

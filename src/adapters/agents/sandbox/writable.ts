// What a sandboxed developer may write besides its worktree.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../login';
import type { RunRequest } from '../runtime';

/** Package caches, by a file that marks a project as needing them. Folders of installed programs are not among them. */
const CACHES: Record<string, string[]> = {
  'package.json': ['~/.npm'],
  'pnpm-lock.yaml': [process.platform === 'darwin' ? '~/Library/pnpm/store' : '~/.local/share/pnpm/store'],
  '.yarnrc.yml': ['~/.yarn/berry'],
  'bun.lock': ['~/.bun/install/cache'],
  'Cargo.toml': ['~/.cargo/registry', '~/.cargo/git'],
  'go.mod': ['~/go/pkg'],
  'pom.xml': ['~/.m2/repository'],
  gradlew: ['caches', 'wrapper', 'daemon', 'native', '.tmp'].map((folder) => `~/.gradle/${folder}`),
  Gemfile: ['~/.bundle/cache'],
  'global.json': ['~/.nuget/packages'],
};
const GENERAL_CACHES = process.platform === 'darwin' ? ['~/.cache', '~/Library/Caches'] : ['~/.cache'];
const CACHE_VARIABLE =
  /^(?:XDG_CACHE_HOME|npm_config_(?:cache|store_dir)|YARN_CACHE_FOLDER|(?:PIP|UV)_CACHE_DIR|GO(?:MOD)?CACHE)$/i;

/** A sandbox can open only a folder that exists. One that cannot be made stays closed. */
export function ensureFolders(paths: string[]): string[] {
  return paths.filter((path) => {
    try {
      if (!existsSync(path)) mkdirSync(path, { recursive: true });
      return true;
    } catch {
      return false;
    }
  });
}

/** The package caches, and whatever else the profile opens. */
export function writablePaths({ cwd, env, profile }: RunRequest): string[] {
  const moved = Object.entries({ ...env, ...profile.env })
    .filter(([name, path]) => CACHE_VARIABLE.test(name) && path.startsWith('/'))
    .map(([, path]) => path);
  const used = Object.entries(CACHES).flatMap(([marker, paths]) =>
    paths.filter((path) => existsSync(join(cwd, marker)) || existsSync(userPath(path, env))),
  );
  return ensureFolders([...GENERAL_CACHES, ...used, ...moved, ...profile.writable].map((path) => userPath(path, env)));
}

// What a sandboxed developer may write besides its worktree.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../login';
import type { RunRequest } from '../runtime';

/** Package caches, keyed by a file that shows a project needs them. Folders of installed programs are excluded. */
const CACHES: Record<string, string[]> = {
  'package.json': ['~/.npm'],
  'pnpm-lock.yaml': [process.platform === 'darwin' ? '~/Library/pnpm/store' : '~/.local/share/pnpm/store'],
  '.yarnrc.yml': ['~/.yarn/berry'],
  'bun.lock': ['~/.bun/install/cache'],
  'Cargo.toml': ['~/.cargo/registry', '~/.cargo/git'],
  'go.mod': ['~/go/pkg'],
  'pom.xml': ['~/.m2/repository', '~/.m2/wrapper'],
  'build.sbt': ['~/.ivy2', '~/.sbt/boot'],
  gradlew: ['caches', 'wrapper', 'daemon', 'native', '.tmp'].map((folder) => `~/.gradle/${folder}`),
  Gemfile: ['~/.bundle/cache'],
  'mix.exs': ['~/.hex'],
  'composer.json': ['~/.composer/cache'],
  Pipfile: ['~/.local/share/virtualenvs'],
  Dockerfile: ['~/.docker/buildx'],
  'global.json': ['~/.nuget/packages'],
};
const GENERAL_CACHES = process.platform === 'darwin' ? ['~/.cache', '~/Library/Caches'] : ['~/.cache'];
const CACHE_VARIABLE =
  /^(?:XDG_CACHE_HOME|npm_config_(?:cache|store_dir)|YARN_CACHE_FOLDER|(?:PIP|UV)_CACHE_DIR|GO(?:MOD)?CACHE)$/i;

// The git folder itself stays writable, because even a commit creates `packed-refs.lock` there.
export const READ_ONLY_GIT_PATHS: string[] = [
  'config',
  'hooks',
  'info',
  'HEAD',
  'index',
  'modules',
  'worktrees',
  'refs/heads',
  'packed-refs',
];

/** Creates the folders, since a sandbox can only allow one that exists. Leaves out any that cannot be created. */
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

/** The package caches, plus the profile's `writable` paths. */
export function writablePaths({ cwd, env, profile }: Pick<RunRequest, 'cwd' | 'env' | 'profile'>): string[] {
  const fromEnv = Object.entries({ ...env, ...profile.env })
    .filter(([name, path]) => CACHE_VARIABLE.test(name) && path.startsWith('/'))
    .map(([, path]) => path);
  const used = Object.entries(CACHES).flatMap(([marker, paths]) =>
    paths.filter((path) => existsSync(join(cwd, marker)) || existsSync(userPath(path, env))),
  );
  return ensureFolders(
    [...GENERAL_CACHES, ...used, ...fromEnv, ...profile.writable].map((path) => userPath(path, env)),
  );
}

// The API keys that layby itself uses for GitHub, Linear and its cluster. An agent's `layby` commands need none.

import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { lastValidConfig } from '../../config/home-config';
import type { Env } from '../../domain/process';
import { SERVICE_KEY } from '../../home/environments';
import { readText, unlessDamaged, unlessInaccessible } from '../../system/files';
import { tryGit } from '../git/git';
import { userHome } from './login';

import type { RunRequest } from './runtime';

/** Package manager config files that may read a token from an environment variable: per project, then per user. */
const PROJECT_SETTINGS = [
  '.npmrc',
  '.yarnrc*',
  'bunfig.toml',
  'pnpm-workspace.yaml',
  '*.gradle*',
  'settings.xml',
  'nuget.config',
  'requirements*.txt',
  'pyproject.toml',
  'Pipfile',
  'Gemfile',
];
const USER_SETTINGS = [
  '.npmrc',
  '.yarnrc.yml',
  '.bunfig.toml',
  '.m2/settings.xml',
  '.gradle/init.gradle',
  '.gradle/init.gradle.kts',
  '.nuget/NuGet/NuGet.Config',
];

const GRADLE_SCRIPTS = '.gradle/init.d';

/** The settings of git's credential helpers and of package managers, as one text. */
async function installSettings(cwd: string, env: Env): Promise<string> {
  const specs = PROJECT_SETTINGS.map((name) => `:(glob,icase)**/${name}`);
  const fromGit = await Promise.all([
    tryGit(cwd, env, 'grep', '-hI', '--no-color', 'TOKEN', '--', ...specs),
    tryGit(cwd, env, 'config', '--get-regexp', '^credential\\.'),
  ]);
  const home = userHome(env);
  const gradleScripts = unlessInaccessible(() => readdirSync(join(home, GRADLE_SCRIPTS))) ?? [];
  const files = [
    // The worktree's own config files are often gitignored, so `git grep` misses them.
    ...['.npmrc', '.yarnrc.yml', ...(env.NPM_CONFIG_USERCONFIG ? [env.NPM_CONFIG_USERCONFIG] : [])].map((name) =>
      resolve(cwd, name),
    ),
    ...[...USER_SETTINGS, ...gradleScripts.map((name) => join(GRADLE_SCRIPTS, name))].map((name) => join(home, name)),
  ];
  const texts = files.map((file) => unlessDamaged(() => unlessInaccessible(() => readText(file))));
  return [...fromGit.map(({ stdout }) => stdout), ...texts].join('\n');
}

/** Of these GitHub tokens, those that installing the project's packages would use. */
async function usedToInstall(tokens: string[], { cwd, env }: Pick<RunRequest, 'cwd' | 'env'>): Promise<string[]> {
  if (tokens.length === 0) return [];
  const settings = await installSettings(cwd, env);
  // These helpers hand a token to git, which fetches private dependencies with it.
  const gitUsesThem = /auth git-credential|gitcredential_github/.test(settings);
  return tokens.filter((name) => gitUsesThem || new RegExp(`\\b${name}\\b`).test(settings));
}

/** The environment without those keys, which would let an agent merge its own pull request or close its issue. */
export async function withoutKeys(request: Pick<RunRequest, 'role' | 'profile' | 'cwd' | 'env'>): Promise<Env> {
  const { role, profile, env } = request;
  // A `command` agent is the user's own program, like `check`, and may need one of these keys to reach its model.
  if (profile.runtime === 'command') return env;
  const clusterKey = lastValidConfig().temporal?.api_key_env;
  const keys = Object.keys(env).filter(
    (name) => (SERVICE_KEY.test(name) || name === clusterKey) && !profile.keep_keys?.includes(name),
  );
  const tokens = role === 'developer' ? keys.filter((name) => /^(?:GH|GITHUB)_/.test(name)) : [];
  const needed = await usedToInstall(tokens, request);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !keys.includes(name) || needed.includes(name)));
}

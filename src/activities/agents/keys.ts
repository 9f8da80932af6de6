// The keys with which layby itself calls GitHub, Linear and its cluster. An agent's `layby` commands need none of them.
import { lastValidConfig } from '../../config/home-config';
import { type Env, SERVICE_KEY } from '../../home/environments';
import { gitScript } from '../git/git';
import type { RunRequest } from './runtime';

/** Where a package manager is told to take a token from a variable: in a project, and in the user's home. */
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
  '.gradle/init.gradle*',
  '.gradle/init.d/*',
  '.nuget/NuGet/NuGet.Config',
];

// The worktree's own `.npmrc` is often ignored by git.
const READ_SETTINGS = `git grep -hI --no-color TOKEN -- "$@"
git config --get-regexp '^credential\\.'
cat .npmrc .yarnrc.yml "$NPM_CONFIG_USERCONFIG" ${USER_SETTINGS.map((path) => `"$HOME"/${path}`).join(' ')}`;

/** Of these GitHub tokens, those that installing the project's packages would use. */
async function usedToInstall(tokens: string[], { cwd, env }: Pick<RunRequest, 'cwd' | 'env'>): Promise<string[]> {
  if (tokens.length === 0) return [];
  const specs = PROJECT_SETTINGS.map((name) => `:(glob,icase)**/${name}`);
  const { stdout } = await gitScript(cwd, env, READ_SETTINGS, ...specs);
  // These helpers hand a token to git, which fetches private dependencies with it.
  const gitUsesThem = /auth git-credential|gitcredential_github/.test(stdout);
  return tokens.filter((name) => gitUsesThem || new RegExp(`\\b${name}\\b`).test(stdout));
}

/** The environment less those keys, with which an agent could merge its own pull request or close its issue. */
export async function withoutKeys(request: Pick<RunRequest, 'role' | 'profile' | 'cwd' | 'env'>): Promise<Env> {
  const { role, profile, env } = request;
  // The user's own program, like `check`. It may well log in to its model with one of these.
  if (profile.runtime === 'command') return env;
  const clusterKey = lastValidConfig().temporal?.api_key_env;
  const keys = Object.keys(env).filter(
    (name) => (SERVICE_KEY.test(name) || name === clusterKey) && !profile.keep_keys?.includes(name),
  );
  const tokens = role === 'developer' ? keys.filter((name) => /^(?:GH|GITHUB)_/.test(name)) : [];
  const needed = await usedToInstall(tokens, request);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !keys.includes(name) || needed.includes(name)));
}

import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../../../system/files';
import { homeOf } from '../../../system/paths';
import { adminDirOf } from '../../git/worktree';
import { userHome, userPath } from '../login';
import type { RunRequest } from '../runtime';
import type { FileRules } from '../settings/codex';
import { hideExcept } from './hide-except';
import { realPathOf } from './real-path';
import { ensureFolders, READ_ONLY_GIT_PATHS, writablePaths } from './writable';

/** Maps each path to an access level. A name such as `:root` is a codex keyword, not a path. */
const withAccess = (paths: string[], access: string): Record<string, string> =>
  Object.fromEntries(paths.map((path) => [path.startsWith(':') ? path : realPathOf(path), access]));

/** The paths that the user's own profile denies, which layby's would otherwise replace. */
function deniedPaths({ cwd, gitDir, env }: RunRequest, rules: FileRules[]): string[] {
  const entries = rules.flatMap(Object.entries).flatMap(([key, value]) => {
    const root = /^:(?:workspace|project)_roots$/.test(key) ? cwd : key;
    if (root.startsWith(':') || typeof value === 'number') return [];
    return Object.entries(typeof value === 'string' ? { '.': value } : value).map(([path, access]) => ({
      path: join(userPath(root, env), path),
      denies: access === 'deny' || access === 'none',
    }));
  });
  const paths = (denied: boolean): string[] =>
    entries.filter(({ denies }) => denies === denied).map(({ path }) => path);
  return hideExcept(paths(true), [cwd, gitDir, homeOf(env), ...paths(false)]);
}

/** A codex permissions profile. Unlike `read-only` and `workspace-write`, it can restrict a path in a writable one. */
export function codexPermissions(request: RunRequest, userRules: FileRules[]): object {
  const { role, profile, cwd, dir, gitDir, env } = request;
  const denied = [...(profile.sandbox ? request.secrets : []), ...deniedPaths(request, userRules)];
  // codex fails to start if it is told to hide a missing file.
  const hidden = withAccess(
    denied.filter((path) => /[*?[]/.test(path) || existsSync(path)),
    'deny',
  );
  // A command that the user's rules allow runs outside the sandbox, unless the profile hides something.
  if (role !== 'developer') return { filesystem: { ':root': 'read', ...hidden, ...withAccess([dir], 'deny') } };
  const adminDir = adminDirOf(cwd);
  // If a read-only file is missing, each codex sandbox creates and removes a placeholder, racing with the next one.
  const settings = join(adminDir, 'config.worktree');
  if (!readText(settings)) writeFileSync(settings, '# Closed to agents.\n');
  const readOnly = [
    ':root',
    // These may lie under /tmp.
    ...[userHome(env), homeOf(env), dirname(gitDir)],
    ...READ_ONLY_GIT_PATHS.map((name) => join(gitDir, name)).filter(existsSync),
    // These would let an agent choose what git runs outside the sandbox.
    join(adminDir, 'commondir'),
    settings,
  ];
  const git = [gitDir, adminDir, ...ensureFolders([join(gitDir, 'refs/heads/layby')])];
  const writable = [':tmpdir', '/tmp', cwd, ...git, ...writablePaths(request)];
  return {
    filesystem: { ...withAccess(readOnly, 'read'), ...withAccess(writable, 'write'), ...hidden },
    network: { enabled: true },
  };
}

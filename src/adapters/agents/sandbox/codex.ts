import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../../../system/files';
import { homeOf } from '../../../system/paths';
import { adminDirOf } from '../../git/worktree';
import { userHome } from '../login';
import type { RunRequest } from '../runtime';
import { realPathOf } from './real-path';
import { ensureFolders, writablePaths } from './writable';

// The git folder itself is open, because even a commit takes `packed-refs.lock` there.
const THE_USERS = ['config', 'hooks', 'info', 'HEAD', 'index', 'modules', 'worktrees', 'refs/heads', 'packed-refs'];

/** A name such as `:root` is one of codex's own. */
const each = (paths: string[], access: string): Record<string, string> =>
  Object.fromEntries(paths.map((path) => [path.startsWith(':') ? path : realPathOf(path), access]));

/** A permissions profile for codex. Unlike `read-only` and `workspace-write`, it can close a path inside an open one. */
export function codexPermissions(request: RunRequest): object {
  const { role, cwd, gitDir, env } = request;
  // Told to hide a file that is missing, codex does not start.
  const hidden = each(
    request.secrets.filter((path) => path.includes('*') || existsSync(path)),
    'deny',
  );
  if (role !== 'developer') return { filesystem: { ':root': 'read', ...hidden } };
  const own = adminDirOf(cwd);
  // For a closed file that is missing, each of codex's sandboxes makes a stand-in and removes it, under the next one's feet.
  const settings = join(own, 'config.worktree');
  if (!readText(settings)) writeFileSync(settings, '# Closed to agents.\n');
  const closed = [
    ':root',
    // These may lie under /tmp.
    ...[userHome(env), homeOf(env), dirname(gitDir)],
    ...THE_USERS.map((name) => join(gitDir, name)).filter(existsSync),
    // These would let an agent choose what git runs outside the sandbox.
    join(own, 'commondir'),
    settings,
  ];
  const git = [gitDir, own, ...ensureFolders([join(gitDir, 'refs/heads/layby')])];
  const open = [':tmpdir', '/tmp', cwd, ...git, ...writablePaths(request)];
  return {
    filesystem: { ...each(closed, 'read'), ...each(open, 'write'), ...hidden },
    network: { enabled: true },
  };
}

// What a confined program may write and read: no more than a sandboxed developer.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import type { Profile } from '../../config/profile';
import type { Env } from '../../domain/process';
import { inHome, shortPathFolder } from '../../system/paths';
import { userHome } from '../agents/login';
import { realPathOf } from '../agents/sandbox/real-path';
import { ensureFolders, READ_ONLY_GIT_PATHS, writablePaths } from '../agents/sandbox/writable';
import { adminDirOf, hasWorktree } from '../git/worktree';

export interface Confinement {
  task: string;
  /** The checkout that the program works in. */
  cwd: string;
  /** The checkout, and the repository, stay read-only. */
  readsOnly?: boolean;
  /** The user's checkout, if that is not the folder around `gitDir`. */
  repo?: string;
  gitDir: string;
  env: Env;
  profile: Profile;
  secrets: string[];
}

/** It covers everything under `path`, except where a later rule says otherwise. */
export interface Rule {
  path: string;
  access: 'read' | 'write' | 'none';
}

const TEMPORARY = ['/tmp', '/var/tmp', ...(process.platform === 'darwin' ? ['/var/folders'] : [])];

/** The user's main checkout. A bare repository has none. */
export const checkoutAround = (gitDir: string): string[] => (basename(gitDir) === '.git' ? [dirname(gitDir)] : []);

const allow = (access: Rule['access'], paths: string[]): Rule[] =>
  paths.map((path) => ({ path: realPathOf(path), access }));

function checkoutRules({ cwd, gitDir }: Confinement): Rule[] {
  if (!hasWorktree(cwd)) return allow('write', [cwd]);
  const adminDir = adminDirOf(cwd);
  // Only a folder that exists can be kept read-only.
  ensureFolders([join(gitDir, 'hooks')]);
  const links = [join(cwd, '.git'), ...['commondir', 'gitdir', 'config.worktree'].map((name) => join(adminDir, name))];
  return [
    ...allow('write', [cwd, gitDir, adminDir, ...ensureFolders([join(gitDir, 'refs/heads/layby')])]),
    ...allow('read', [...links, ...READ_ONLY_GIT_PATHS.map((name) => join(gitDir, name))]),
  ];
}

/** Other tasks' folders are hidden whole, which also covers the profiles that they freeze later. */
const secretRules = ({ task, secrets }: Confinement): Rule[] => [
  ...allow('none', [inHome('tasks'), inHome('tasks', task, 'profiles.json')]),
  ...allow('read', [inHome('tasks', task)]),
  ...allow(
    'none',
    secrets.filter((path) => !path.includes('*')),
  ),
];

/** The exceptions to "everything is read-only", outer folders first. */
export function rulesFor(confinement: Confinement): Rule[] {
  const { env, repo, gitDir, readsOnly } = confinement;
  const temporary = [...TEMPORARY, env.TMPDIR ?? ''].filter((path) => isAbsolute(path) && existsSync(path));
  const depth = ({ path }: Rule): number => path.split(sep).filter(Boolean).length;
  // Of two rules for one path the later wins, and the sort keeps their order.
  return [
    ...allow('read', [userHome(env)]),
    ...allow('write', temporary),
    // These may lie in a temporary folder.
    ...allow('read', [inHome(), shortPathFolder(), gitDir, ...checkoutAround(gitDir), ...(repo ? [repo] : [])]),
    ...(readsOnly ? [] : checkoutRules(confinement)),
    ...allow('write', writablePaths(confinement)),
    ...secretRules(confinement),
  ].sort((a, b) => depth(a) - depth(b));
}

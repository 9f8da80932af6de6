// A task inherits the environment of a shell in the user's checkout. Whatever in it leads back there would have the
// task run or import the user's copy of the code, and not its own.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import { checkoutAround } from '../../adapters/confinement/rules';
import type { Env } from '../../domain/process';
import { readText, unlessDamaged, unlessInaccessible } from '../../system/files';
import { inHome } from '../../system/paths';

/** These describe the shell, or the package script, that added the task. */
const CALLER_STATE =
  /^(?:_|(?:OLD)?PWD|INIT_CWD|PROJECT_CWD|PNPM_SCRIPT_SRC_DIR|BERRY_BIN_FOLDER|DIRENV_(?:DIR|FILE|DIFF|WATCHES)|__MISE_\w+|npm_(?:package_.*|lifecycle_\w+|command|config_local_prefix))$/;
/** Logins, keys and certificates are the user's wherever they lie, and hold no code of the project. */
const KEPT =
  /^(?:HOME|LAYBY_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|(?:CURSOR|GH)_CONFIG_DIR|SSH_AUTH_SOCK|GIT_(?:CONFIG|SSH)\w*|\w*(?:CA_BUNDLE|CA_CERTS|SSL_CERT_\w+))$/;
const PYTHON_ENVIRONMENTS = ['VIRTUAL_ENV', 'CONDA_PREFIX'];
/** Programs fail at once if one of these names something that is missing. */
const MUST_EXIST = [...PYTHON_ENVIRONMENTS, 'PYTHONHOME', 'TMPDIR', 'NODE_OPTIONS', 'BASH_ENV', 'LD_PRELOAD'];

export interface Checkouts {
  repo: string;
  git_dir: string;
}

const isWithin = (path: string, folder: string): boolean => `${path}${sep}`.startsWith(`${folder}${sep}`);
const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const namesIn = (folder: string): string[] => unlessInaccessible(() => readdirSync(folder)) ?? [];

/** `path`, with the checkout's real path in the place of a link through which it is reached. */
function throughLinks(path: string, roots: string[]): string {
  if (!isAbsolute(path) || path === dirname(path) || path.length > 1000 || /[^/]{200}/.test(path)) return path;
  const inRealParent = join(throughLinks(dirname(path), roots), basename(path));
  if (roots.some((root) => isWithin(inRealParent, root))) return inRealParent;
  const real = unlessInaccessible(() => realpathSync(path));
  return real && roots.includes(real) ? real : path;
}

/** A function that points the paths into the user's checkout, anywhere in a text, at `target`. */
function relocator({ repo, git_dir }: Checkouts, target: string, userHome = ''): (text: string) => string {
  // A repository of dotfiles holds the whole home, with every tool that the user has installed.
  const roots = [repo, ...checkoutAround(git_dir)].filter((root) => !isWithin(userHome, root));
  // Listed too, since they may lie inside the checkout, and the longest match wins.
  const unmoved = [inHome(), git_dir];
  const folders = [...roots, ...unmoved].sort((a, b) => b.length - a.length).map(escaped);
  // In most URLs a path names no file: `http://app` has nothing to do with a checkout at /app.
  const start = '(?<=^|[:;,="\'\\s]|(?:^|\\s)-[IL]|file://|sqlite[\\w+]*:/{2,3})';
  const paths = new RegExp(`${start}(?:${folders.join('|')})(?=$|[/:;,"'\\s])`, 'g');
  return (text) =>
    text
      .split(delimiter)
      .map((entry) => (entry.startsWith('//') ? entry : throughLinks(entry, roots)))
      .join(delimiter)
      .replace(paths, (folder) => (unmoved.includes(folder) ? folder : target));
}

/** Whether a Python environment has the checkout installed in it, as `pip install -e` and Poetry leave it. */
function importsCheckout(prefix: string, relocate: (text: string) => string): boolean {
  return namesIn(join(prefix, 'lib'))
    .filter((name) => /^py(?:thon|py)/.test(name))
    .map((name) => join(prefix, 'lib', name, 'site-packages'))
    .flatMap((packages) => namesIn(packages).map((name) => join(packages, name)))
    .filter((file) => /(?:\.pth|\.egg-link|__editable__\w*finder\.py)$/.test(file))
    .map((file) => unlessDamaged(() => unlessInaccessible(() => readText(file))) ?? '')
    .some((text) => text.split('\n').some((line) => relocate(line) !== line));
}

/** `env` for work in `target`: what led into the user's checkout leads there instead, or is gone. */
export function awayFromCheckout(env: Env, checkouts: Checkouts, target: string): Env {
  const relocate = relocator(checkouts, target, env.HOME);
  // A virtualenv may be on the `PATH` without having been activated.
  const onPath = (env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(join(folder, '../pyvenv.cfg')));
  const linkedPythons = [...PYTHON_ENVIRONMENTS.flatMap((name) => env[name] || []), ...onPath.map(dirname)].filter(
    (prefix) => relocate(prefix) === prefix && importsCheckout(prefix, relocate),
  );
  const entries = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    if (KEPT.test(name)) return [[name, value]];
    if (CALLER_STATE.test(name) || linkedPythons.includes(value)) return [];
    if (name === 'PATH') {
      const folders = value.split(delimiter).filter((folder) => !linkedPythons.includes(dirname(folder)));
      // They need not exist yet: `setup` may make the worktree's own `.venv/bin` or `node_modules/.bin`.
      const moved = folders.map(relocate).filter((folder) => !folder.includes(delimiter));
      return [[name, moved.join(delimiter)]];
    }
    const moved = relocate(value);
    return moved !== value && MUST_EXIST.includes(name) && !existsSync(moved) ? [] : [[name, moved]];
  });
  return Object.fromEntries(entries);
}

import { basename } from 'node:path';
import { parseEvent } from '../../adapters/agents/output/events';
import { inSequence, type Project, type Toolchain } from './toolchain';

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

interface PackageManager {
  name: string;
  lock?: string;
  install: string;
  /** Runs a script in every workspace that has it. */
  inWorkspaces?(script: string): string;
}

const NPM = { name: 'npm', inWorkspaces: (script: string): string => `npm run ${script} --workspaces --if-present` };
const MANAGERS: PackageManager[] = [
  {
    name: 'pnpm',
    lock: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    inWorkspaces: (script) => `pnpm --recursive --if-present run ${script}`,
  },
  // Every version of Yarn takes this flag, but the later ones warn of it.
  { name: 'yarn', lock: 'yarn.lock', install: 'yarn install --frozen-lockfile' },
  { name: 'bun', lock: 'bun.lock', install: 'bun install --frozen-lockfile' },
  { name: 'bun', lock: 'bun.lockb', install: 'bun install --frozen-lockfile' },
  { ...NPM, lock: 'npm-shrinkwrap.json', install: 'npm ci' },
  { ...NPM, lock: 'package-lock.json', install: 'npm ci' },
];
const UNLOCKED: PackageManager = { ...NPM, install: 'npm install --no-package-lock' };

/** Other files that decide what is installed. */
const SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', 'bunfig.toml', 'pnpm-workspace.yaml', '.pnpmfile.cjs'];
const KEY_FILES = [...SETTINGS, '.nvmrc', '.node-version', 'patches', '.yarn/patches'];

/** A task has the hooks of the user's checkout without these. */
const ONLY_INSTALLS_HOOKS = /^(is-ci \|\| )?(npx )?(husky|simple-git-hooks|lefthook)\b[^&;|]*(\|\| (true|exit 0))?$/;

/** The scripts of an install that may write outside node_modules, which every worktree must run for itself. */
const lifecycleScripts = (manifests: Manifest[]): string[] =>
  ['postinstall', 'prepare'].filter((name) =>
    manifests.some(({ scripts }) => scripts?.[name] && !ONLY_INSTALLS_HOOKS.test(scripts[name])),
  );

const manifestAt = ({ read }: Project, path: string): Manifest | undefined => parseEvent<Manifest>(read(path) ?? '');

export const node: Toolchain = (project) => {
  const { files, has, read } = project;
  const root = manifestAt(project, 'package.json');
  if (!root) return {};
  const manager = MANAGERS.find(({ lock }) => lock && has(lock)) ?? UNLOCKED;
  const { name, lock, inWorkspaces } = manager;
  const test = root.scripts?.test;
  // `npm init` writes a test script that only fails, and `bun test` is Bun's own runner.
  const check = test && !test.includes('no test specified') ? `${name === 'bun' ? 'bun run' : name} test` : undefined;
  if (!lock && !root.dependencies && !root.devDependencies && !root.workspaces) return { check };

  const isMonorepo = Boolean(root.workspaces) || /^packages:/m.test(read('pnpm-workspace.yaml') ?? '');
  const members = files
    .filter((path) => isMonorepo && path !== 'package.json' && basename(path) === 'package.json')
    .flatMap((path) => manifestAt(project, path) ?? []);
  const memberScripts = lifecycleScripts(members);
  const yarnSettings = name === 'yarn' ? read('.yarnrc.yml') : undefined;
  const run = yarnSettings === undefined ? manager.install : 'yarn install --immutable';

  // Plug'n'Play points into a shared cache by relative paths.
  const isPlugAndPlay = yarnSettings !== undefined && !/^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(yarnSettings);
  // Only npm links a `file:` dependency. The others copy its source, which a cached install would keep as it was.
  const copiesSource = name !== 'npm' && /"file:|"injected":\s*true/.test(JSON.stringify([root, members]));
  if (isPlugAndPlay || copiesSource || (memberScripts.length > 0 && !inWorkspaces)) return { setup: run, check };

  const everywhere = isMonorepo ? '**/' : '';
  const key = [...(lock ? [lock] : []), `${everywhere}package.json`, ...KEY_FILES.filter(has)];
  const paths = [`${everywhere}node_modules`, ...(yarnSettings ? ['.yarn/cache', '.yarn/install-state.gz'] : [])];
  const setup = inSequence([
    ...memberScripts.map((script) => inWorkspaces?.(script)),
    ...lifecycleScripts([root]).map((script) => `${name} run ${script}`),
  ]);
  return { install: { run, key, paths }, setup, check };
};

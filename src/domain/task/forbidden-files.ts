// What no commit on a task's branch may add, unless the base tracks that path or a person accepts it.

const LARGEST_FILE_MB = 10;

const REASONS = {
  large: `it is over ${LARGEST_FILE_MB} MB and not in Git LFS`,
  dependencies: 'it is a folder of installed dependencies',
  credential: 'it looks like a credential',
  copied: 'it is a file of `copy`, which its owner keeps out of git',
  repository: 'it is a git repository of its own, of which a commit would hold only a link',
  submodule: "it is a submodule, with changes that are not in that submodule's remote",
} as const;

/** A path that stays in the worktree and off the branch. */
export interface LeftOut {
  path: string;
  why: keyof typeof REASONS;
}

/** What is inside another repository cannot be committed, even if a person accepts it. */
export const canBeCommitted = ({ why }: LeftOut): boolean => why !== 'repository' && why !== 'submodule';

const DEPENDENCY_FOLDER =
  /^(?:.*?\/)??(?:node_modules|bower_components|jspm_packages|\.pnpm-store|\.?venv|site-packages|__pypackages__|\.tox|Pods|vendor\/bundle|\.terraform)(?=\/)/;

// A link to another checkout's folder, which `node_modules/` in a .gitignore does not match.
const DEPENDENCY_LINK = /(?:^|\/)(?:node_modules|\.venv)$/;
// Virtualenvs and Conda's environments have any name, and a `vendor` folder may be the project's own.
const DEPENDENCY_MARKER =
  /\/(?:pyvenv\.cfg|conda-meta\/history)$|(?<=(?:^|\/)vendor)\/(?:composer\/installed\.json|modules\.txt)$/;

/** The folders that one of these files shows to be an installer's work. */
export const markedDependencyFolders = (paths: string[]): string[] =>
  paths.filter((path) => DEPENDENCY_MARKER.test(path)).map((path) => path.replace(DEPENDENCY_MARKER, ''));

const dependencyFolderOf = (path: string, marked: string[]): string | undefined =>
  marked.find((folder) => path.startsWith(`${folder}/`)) ??
  DEPENDENCY_FOLDER.exec(path)?.[0] ??
  (DEPENDENCY_LINK.test(path) ? path : undefined);

const ENV_FILE = /^\.env(?:rc)?(?:[._-].*)?$/;
const EXAMPLE = /example|sample|template|\.(?:dist|defaults?|schema|tpl|tmpl|d\.ts)$/;
const KEY_FILE =
  /^(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|\.netrc|\.pgpass|\.git-credentials|.*\.(?:p12|pfx|jks|ppk))$/;

export function forbiddenByNameOrSize(path: string, bytes: number, marked: string[] = []): LeftOut | undefined {
  const folder = dependencyFolderOf(path, marked);
  if (folder) return { path: folder, why: 'dependencies' };
  const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
  if ((ENV_FILE.test(name) && !EXAMPLE.test(name)) || KEY_FILE.test(name)) return { path, why: 'credential' };
  return bytes > LARGEST_FILE_MB * 1e6 ? { path, why: 'large' } : undefined;
}

/** POSIX extended expressions, for `git grep`. Each needs the full shape, so that code which only names one passes. */
export const CREDENTIAL_PATTERNS: string[] = [
  '^[[:space:]]*-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----[[:space:]]*$',
  '-----BEGIN [A-Z ]*PRIVATE KEY-----(\\\\n)?[A-Za-z0-9+/]{40}',
  // The keys in AWS's own documentation end in EXAMPLE.
  '(AKIA|ASIA)[A-Z0-9]{14}([A-KM-Z0-9][A-Z0-9]|L[A-DF-Z0-9])([^A-Za-z0-9+/]|$)',
  'gh[pousr]_[A-Za-z0-9]{36}',
  'github_pat_[A-Za-z0-9_]{60}',
  'glpat-[A-Za-z0-9_-]{20}',
  'sk-(ant|proj|svcacct|admin)-[A-Za-z0-9_-]{40}',
  '[sr]k_live_[A-Za-z0-9]{24}',
  'xox[abpr]-[0-9]{6,}-[A-Za-z0-9-]{20}',
  'sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}',
  'npm_[A-Za-z0-9]{36}',
  'pypi-AgEI[A-Za-z0-9_-]{50}',
  'lin_api_[A-Za-z0-9]{40}',
];

export const describeLeftOut = (files: LeftOut[]): string =>
  files.map(({ path, why }) => `- ${JSON.stringify(path)}: ${REASONS[why]}`).join('\n');

// What no commit on a task's branch may add, unless the base tracks that path or a person accepts it.

const LARGEST_FILE_MB = 10;

const REASONS = {
  large: `it is over ${LARGEST_FILE_MB} MB and not in Git LFS`,
  dependencies: 'it is a folder of installed dependencies',
  credential: 'it looks like a credential',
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

export const dependencyFolderOf = (path: string): string | undefined => DEPENDENCY_FOLDER.exec(path)?.[0];

const ENV_FILE = /^\.env(?:rc)?(?:[._-].*)?$/;
const EXAMPLE = /example|sample|template|\.(?:dist|defaults?|schema|tpl|tmpl|d\.ts)$/;
const KEY_FILE =
  /^(?:id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|\.netrc|\.pgpass|\.git-credentials|.*\.(?:p12|pfx|jks|ppk))$/;

export function forbiddenByNameOrSize(path: string, bytes: number): LeftOut | undefined {
  const folder = dependencyFolderOf(path);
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
  'sk-(ant|proj)-[A-Za-z0-9_-]{40}',
  '[sr]k_live_[A-Za-z0-9]{24}',
  'xox[abpr]-[0-9]{6,}-[A-Za-z0-9-]{20}',
  'npm_[A-Za-z0-9]{36}',
  'lin_api_[A-Za-z0-9]{40}',
];

export const describeLeftOut = (files: LeftOut[]): string =>
  files.map(({ path, why }) => `- ${JSON.stringify(path)}: ${REASONS[why]}`).join('\n');

// The name of a task's branch: `layby/<id>`, unless the user chose one.

/** The only folder of branches that a sandboxed agent may write. */
export const OWN_BRANCHES = 'layby/';

export const defaultBranch = (id: string): string => OWN_BRANCHES + id;

const RULES: [RegExp, string][] = [
  // Narrower than git's rule, so that the name can be pasted into a shell.
  [/[^\p{L}\p{M}\p{N}._/+@#=,-]/u, 'use only letters, digits and the marks "._-/+@#=,"'],
  [/^[^\p{L}\p{N}_]/u, 'start it with a letter or a digit'],
  [/\.\.|\/[/.]|[/.]$|\.lock(\/|$)/, 'git takes no "..", "//", "/." or ".lock", and no "/" or "." at the end'],
  [/^(refs|heads|remotes|tags)\/|^(\w+_)?HEAD$/i, 'git would take it for another kind of reference'],
  [/^layby(\/[0-9a-f]{8}(\/|$)|$)/i, "it is kept for layby's own branches"],
];
const MAX_BYTES = 200;

/** What is wrong with a name that a user chose, if anything is. */
export function branchNameProblem(name: string): string | undefined {
  const bytes = encodeURIComponent(name.replace(/\p{Cs}/gu, '')).replace(/%../g, '.').length;
  if (bytes > MAX_BYTES) return `it is over the limit of ${MAX_BYTES} bytes`;
  return RULES.find(([pattern]) => pattern.test(name))?.[1];
}

/** Git keeps branches as files, so `a` rules out `a/b`, and on a Mac also `A`. */
export function branchesClash(one: string, other: string): boolean {
  const [a, b] = [one, other].map((name) => `${name.normalize('NFC').toLowerCase()}/`) as [string, string];
  return a.startsWith(b) || b.startsWith(a);
}

// How lists name a task's repository.

/** Whether `name` is the last folder of the path, or its last few. */
export const isNamed = (repo: string, name: string): boolean =>
  repo.toLowerCase().endsWith(`/${name.toLowerCase().replace(/\/+$/, '')}`);

/** The shortest end of its path that none of the other repositories has. */
function repositoryName(repo: string, all: string[]): string {
  const folders = repo.split('/').filter(Boolean);
  const ends = folders.map((_, index) => folders.slice(-1 - index).join('/'));
  return ends.find((end) => all.every((other) => other === repo || !isNamed(other, end))) ?? repo;
}

/** Each repository's name in a list that has all of these. */
export function repositoryNames(repos: (string | undefined)[]): Map<string | undefined, string> {
  const all = [...new Set(repos.flatMap((repo) => repo ?? []))];
  return new Map(all.map((repo) => [repo, repositoryName(repo, all)]));
}

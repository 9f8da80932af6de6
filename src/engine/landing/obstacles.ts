// What, in the checkout of a base, keeps work from landing there.

import { isAbsent, SUBMODULE_MODE, type TreeChange } from '../../adapters/git/changes';
import { type BranchUse, editedFiles, untrackedAmong } from '../../adapters/git/fast-forward';
import type { LinePlace } from '../../domain/landing/line';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';

const listed = (paths: string[]): string => oneLine(paths.join(', '), 600);

/** A file may stand where a folder is to go. */
const withFolders = (path: string): string[] =>
  path.split('/').map((_, index, all) => all.slice(0, index + 1).join('/'));

/** Gives a function that says why these changes cannot land now, if they cannot. */
export async function obstaclesIn(
  { base }: LinePlace,
  env: Env,
  use: BranchUse | undefined,
): Promise<(changes: TreeChange[]) => Promise<string | undefined>> {
  if (!use) return async () => undefined;
  const { checkout, busyWith } = use;
  if (busyWith)
    return async () => `A ${busyWith} is under way on ${base}, in ${checkout}. Finish it or abort it, then resume.`;
  const edited = await editedFiles(checkout, env);
  return async (changes) => {
    const paths = [...new Set(changes.flatMap(({ path }) => withFolders(path)))].filter((path) => edited.has(path));
    if (paths.length > 0)
      return `Landing would overwrite uncommitted changes to ${listed(paths)}, in ${checkout}. Commit them or stash them, then resume.`;
    const added = changes.filter(({ before, after }) => isAbsent(before) && !after.startsWith(SUBMODULE_MODE));
    const inTheWay = await untrackedAmong(
      checkout,
      env,
      added.map(({ path }) => path),
    );
    if (inTheWay.length === 0) return undefined;
    return `Landing would overwrite ${listed(inTheWay)}, which git does not track, in ${checkout}. Move that away, then resume.`;
  };
}

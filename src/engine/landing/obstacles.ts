// What, in the checkout of a base, keeps work from landing there.

import type { TreeChange } from '../../adapters/git/changes';
import { type BranchUse, editedFiles } from '../../adapters/git/fast-forward';
import type { LinePlace } from '../../domain/landing/line';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';

/** Gives a function that says why these changes cannot land now, if they cannot. */
export async function obstaclesIn(
  { base }: LinePlace,
  env: Env,
  use: BranchUse | undefined,
): Promise<(changes: TreeChange[]) => string | undefined> {
  if (!use) return () => undefined;
  const { checkout, busyWith } = use;
  if (busyWith)
    return () => `A ${busyWith} is under way on ${base}, in ${checkout}. Finish it or abort it, then resume.`;
  const edited = await editedFiles(checkout, env);
  return (changes) => {
    const paths = changes.flatMap(({ path }) => (edited.has(path) ? path : []));
    if (paths.length === 0) return undefined;
    return `Landing would overwrite uncommitted changes to ${oneLine(paths.join(', '), 600)}, in ${checkout}. Commit them or stash them, then resume.`;
  };
}

import { existsSync } from 'node:fs';
import { extendExcludes } from '../../../adapters/git/excludes';
import type { StepInput } from '../../../domain/task/activity-inputs';
import type { Install } from '../../../domain/task/install';
import { copiesFile, leftoversFile } from '../../../home/task-files';
import { readText, writeAtomic } from '../../../system/files';
import { envIgnoringCopies } from '../environment';

/** Makes git ignore `paths` in the task, like the files of `copy`, whatever the repository's own lists say. */
export async function ignoreInstallPaths({ id, worktree }: StepInput['task'], { paths }: Install): Promise<void> {
  if (!existsSync(copiesFile(id))) await extendExcludes(worktree, envIgnoringCopies(id), [], copiesFile(id));
  const lines = paths.map((glob) => `/${glob}\n`).join('');
  for (const list of [copiesFile(id), leftoversFile(id)]) {
    const text = readText(list);
    if (text !== undefined && !text.includes(`\n${lines}`)) writeAtomic(list, `${text}\n${lines}`);
  }
}

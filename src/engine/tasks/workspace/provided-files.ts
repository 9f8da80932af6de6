// What `copy` and `install` put in a worktree. Git ignores it there, but `git add -f` does not.

import { listedIn } from '../../../adapters/git/copy';
import { excludePattern } from '../../../adapters/git/excludes';
import type { StepInput } from '../../../domain/task/activity-inputs';
import type { LeftOut } from '../../../domain/task/forbidden-files';
import { copiesFile } from '../../../home/task-files';
import { installedPathOf } from '../install/paths';

export function providedFiles({ task, frozen }: StepInput): (path: string) => LeftOut | undefined {
  const copies = listedIn(copiesFile(task.id));
  const installedPath = installedPathOf(frozen.install?.paths ?? []);
  return (path) => {
    const installed = installedPath(path);
    if (installed) return { path: installed, why: 'dependencies' };
    return copies.has(excludePattern(path)) ? { path, why: 'copied' } : undefined;
  };
}

// Where a task's files are in the home.
import { readdirSync } from 'node:fs';
import { unlessMissing } from '../system/files';
import { inHome } from '../system/paths';

export const taskFile = (id: string, ...parts: string[]): string => inHome('tasks', id, ...parts);
export const runDir = (id: string, run: string): string => taskFile(id, 'runs', run);
export const portsDir = (id: string): string => taskFile(id, 'ports');
export const worktreePath = (id: string): string => inHome('worktrees', id);
export const reviewPath = (id: string): string => inHome('reviews', id);
export const taskEnvName = (id: string): string => `task-${id}`;
/** The Compose and Supabase project of a task that has no stack. */
export const taskProject = (id: string): string => `layby-${id}`;

/** A task's runs, oldest first. */
export const runsOf = (id: string): string[] => (unlessMissing(() => readdirSync(taskFile(id, 'runs'))) ?? []).sort();
export const runCount = (id: string): number => Number.parseInt(runsOf(id).at(-1) ?? '0', 10);

/** Lists for git to ignore: of the files in `copy`, and of those together with the scripts' leftovers. */
export const copiesFile = (id: string): string => taskFile(id, 'excludes');
export const leftoversFile = (id: string): string => taskFile(id, 'leftovers');

export const baseCheckPath = (id: string): string => inHome('base-checks', id);

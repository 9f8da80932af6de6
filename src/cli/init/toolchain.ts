import type { Install } from '../../domain/task/install';

/** What `init` knows of a repository. */
export interface Project {
  /** The files that git does not ignore. */
  files: string[];
  /** The text of a file, or undefined if there is none. */
  read(path: string): string | undefined;
  has(path: string): boolean;
}

export interface Commands {
  install?: Install;
  setup?: string;
  check?: string;
  /** What goes before another command, so that it runs in the project's environment. */
  prefix?: string;
}

/** Detects how a project of one kind installs its dependencies and runs its tests. */
export type Toolchain = (project: Project) => Commands;

export const inSequence = (commands: (string | undefined | false)[]): string | undefined =>
  commands.filter(Boolean).join(' && ') || undefined;

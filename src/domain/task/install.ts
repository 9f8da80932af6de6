/** `install` in layby.yaml: `run` makes `paths` from the files of `key`. Both are globs. */
export interface Install {
  run: string;
  key: string[];
  paths: string[];
}

/** What a worktree needs, once the cache has been asked. */
export interface InstallPlan {
  key: string;
  /** It has its copy, so `run` is not needed. */
  copied: boolean;
  /** Other tasks wait for what `run` makes here. */
  shares: boolean;
  /** The task's own work has changed the files of `key`. */
  changedByTask: boolean;
}

export interface Installed {
  worktreeGeneration: string;
  /** The keys before and after `run`, which may rewrite a lock file. None if it failed on the developer's changes. */
  keys: string[];
}

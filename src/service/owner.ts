import { worktreeOf } from '../adapters/git/find-root';
import type { Caller } from '../domain/caller';

/** Whose place or wait this is. */
export const ownerOf = ({ env, cwd }: Caller, stated?: string): string =>
  (stated || env.LAYBY_OWNER || worktreeOf(cwd) || cwd).slice(0, 1024);

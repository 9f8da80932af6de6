import { worktreeOf } from '../adapters/git/find-root';
import type { Caller } from '../domain/caller';

/** The owner of a place or a wait. */
export const ownerOf = ({ env, cwd }: Caller, explicitOwner?: string): string =>
  (explicitOwner || env.LAYBY_OWNER || worktreeOf(cwd) || cwd).slice(0, 1024);

// A checkout's own stash: the log of a ref that git keeps apart for each worktree.
import { mkdirSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../system/files';
import { shortHash } from '../../system/hash';
import type { RealGit } from './real-git';

export const OWN_STASH = 'refs/worktree/stash';
export const SHARED_STASH = 'refs/stash';

// Sandboxes hide each other's processes, so only its age shows that a lock was left by a command that was killed.
const STALE_LOCK_MS = 20_000;

export interface StashEntry {
  commit: string;
  committer: string;
  message: string;
}

/** Newest first, so that an entry's index is its number. */
export function entriesOf(git: RealGit, ref: string): StashEntry[] {
  const log = git.tryRead('log', '-g', '--no-show-signature', '--format=%H%x00%ce%x00%gs', ref, '--') ?? '';
  return log
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [commit = '', committer = '', message = ''] = line.split('\0');
      return { commit, committer, message };
    });
}

export function addEntry(git: RealGit, commit: string, message: string): void {
  git.read('update-ref', '--create-reflog', '-m', message, OWN_STASH, commit);
}

export function dropEntry(git: RealGit, index: number): void {
  if (entriesOf(git, OWN_STASH).length === 1) git.read('update-ref', '-d', OWN_STASH);
  else git.read('reflog', 'delete', '--updateref', '--rewrite', `${OWN_STASH}@{${index}}`);
}

/** The committer by which a checkout knows its entries while they are in the shared stash. */
const markOf = (git: RealGit): string => `${shortHash(basename(git.folder('--git-dir')), 12)}@stash.layby.invalid`;

async function withSharedStash<T>(git: RealGit, work: () => T): Promise<T> {
  const lock = join(git.folder('--git-common-dir'), 'layby-stash.lock');
  for (;;) {
    try {
      mkdirSync(lock);
      break;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
      const since = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Math.abs(Date.now() - since) > STALE_LOCK_MS) rmSync(lock, { recursive: true, force: true });
      else await sleep(20);
    }
  }
  try {
    return work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

function moveMarkedEntries(git: RealGit, mark: string): void {
  for (;;) {
    const shared = entriesOf(git, SHARED_STASH);
    const index = shared.findLastIndex(({ committer }) => committer === mark);
    const entry = shared[index];
    if (!entry) return;
    // Setting the ref to the commit that it has adds nothing, so a repeat is harmless.
    addEntry(git, entry.commit, entry.message);
    const now = entriesOf(git, SHARED_STASH);
    if (now[index]?.commit !== entry.commit) continue;
    const dropped = /\(([0-9a-f]{40,})\)/.exec(git.read('stash', 'drop', `${SHARED_STASH}@{${index}}`))?.[1];
    if (!dropped || dropped === entry.commit) continue;
    // The user, who takes no lock, changed the stash in that instant, and the number was one of theirs.
    const message =
      now.find(({ commit }) => commit === dropped)?.message ?? git.read('log', '-1', '--format=%s', dropped);
    git.read('stash', 'store', '-m', message, dropped);
  }
}

/** Git can only push onto the shared stash, so the new entry is moved from there at once. */
export function pushEntry(git: RealGit, args: string[]): Promise<number> {
  const mark = markOf(git);
  return withSharedStash(git, () => {
    const code = git.with({ GIT_COMMITTER_EMAIL: mark }).run('stash', ...args);
    moveMarkedEntries(git, mark);
    return code;
  });
}

/** Finishes a push that was killed before it had moved its entry. */
export async function recoverEntries(git: RealGit): Promise<void> {
  const mark = markOf(git);
  if (entriesOf(git, SHARED_STASH).some(({ committer }) => committer === mark))
    await withSharedStash(git, () => moveMarkedEntries(git, mark));
}

// Mends objects, a branch and an index. By default git syncs none of these, so an agent's last commit may be in pieces.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { inflateSync } from 'node:zlib';
import { log } from '../../engine/log';
import { isCutShort } from '../../home/blank-files';
import type { Env } from '../../home/environments';
import { errorCode, readText, unlessDamaged, unlessMissing, writeWhole } from '../../home/files';
import type { ExecResult } from '../process/exec';
import { commitOf } from './checkout';
import { git, gitScript, outputOf, tryGit } from './git';
import { hasDamagedIndex } from './mend-links';
import { adminDirOf, hasWorktree } from './worktree';

export interface Place {
  git_dir: string;
  worktree: string;
  branch: string;
  base_commit: string;
  head?: string | null;
}

const namesIn = (folder: string, pattern: RegExp): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

/** A larger object is taken to be whole if its beginning is. */
const MOST_INFLATED = 2 ** 26;

function failsToInflate(file: string): boolean {
  try {
    inflateSync(readFileSync(file), { maxOutputLength: MOST_INFLATED });
    return false;
  } catch (error) {
    return errorCode(error) === 'Z_DATA_ERROR' || errorCode(error) === 'Z_BUF_ERROR';
  }
}

/**
 * Removes the loose objects that are empty, and those written `since` that are otherwise damaged. While one is there,
 * git takes it for whole and does not write it again.
 */
export async function dropDamagedObjects(gitDir: string, since = Number.POSITIVE_INFINITY): Promise<void> {
  for (const folder of namesIn(join(gitDir, 'objects'), /^[0-9a-f]{2}$/)) {
    for (const file of namesIn(folder, /^[0-9a-f]{38,}$/)) {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats || (stats.size > 0 && !(stats.ctimeMs >= since && failsToInflate(file)))) continue;
      log(`${file} is damaged, and is removed`);
      rmSync(file, { force: true });
    }
    await setImmediate();
  }
}

/** Only git's own verdict counts as a no: a git that was ended has not looked. */
const passed = (result: ExecResult): boolean => result.code !== 128 && outputOf(result, 'Checking git') !== undefined;

const WALK = 'git rev-list --objects --quiet --missing=allow-promisor';

/** Whether all that `commit` adds to the base can be read. */
const isWhole = async ({ git_dir, base_commit }: Place, env: Env, commit: string): Promise<boolean> =>
  passed(await gitScript(git_dir, env, `${WALK} "$1" "^$2" --`, commit, base_commit));

const refOf = ({ branch }: Place): string => `refs/heads/${branch}`;

export const hasDamagedRef = (place: Place): boolean => isCutShort(join(place.git_dir, refOf(place)));

// An index with conflicts has no tree.
const CHECK_INDEX = `unmerged=$(git ls-files -u) || exit 128; [ -z "$unmerged" ] || exit 0
tree=$(git write-tree) && ${WALK} "$tree" "^$1^{tree}" -- || exit 128`;

const hasWholeIndex = async ({ worktree, base_commit }: Place, env: Env): Promise<boolean> =>
  passed(await gitScript(worktree, env, CHECK_INDEX, base_commit));

// Files that are still in the worktree give back their objects, and their folders' too.
const HASH_AGAIN = `scratch=$(mktemp -d) || exit; trap 'rm -rf "$scratch"' EXIT
export GIT_INDEX_FILE="$scratch/index"; git add -A && git write-tree`;

const ENTRY = /^[0-9a-f]{40,} ([0-9a-f]{40,}) /;
const entriesOf = (reflog: string): string[] =>
  (unlessDamaged(() => readText(reflog)) ?? '')
    .split('\n')
    .slice(0, -1)
    .filter((line) => ENTRY.test(line));

/** Puts the branch on its newest commit that is whole. The worktree's files stay as they are. */
export async function mendBranch(place: Place, env: Env): Promise<void> {
  const { git_dir, worktree, base_commit, head } = place;
  const [ref, live] = [refOf(place), hasWorktree(worktree)];
  const reflogs = [join(git_dir, 'logs', ref), ...(live ? [join(adminDirOf(worktree), 'logs/HEAD')] : [])];
  const logged = entriesOf(reflogs[0] as string).map((line) => ENTRY.exec(line)?.[1] as string);
  const tip = hasDamagedRef(place) ? undefined : await tryGit(git_dir, env, 'rev-parse', '-q', '--verify', ref);
  // The branch has not been made yet, or has been deleted.
  if (tip && tip.code !== 0) return;
  // Without its base, no commit would seem whole.
  if (!(await commitOf(git_dir, env, base_commit))) return;
  const sound = tip !== undefined && (await isWhole(place, env, ref));
  if (!sound) await dropDamagedObjects(git_dir, 0);
  if (!sound && live) await gitScript(worktree, env, HASH_AGAIN);

  const broken: string[] = [];
  let newest = base_commit;
  for (const commit of new Set([...(tip && !sound ? [tip.stdout.trim()] : []), ...logged.reverse(), head ?? newest])) {
    if (await isWhole(place, env, commit)) {
      newest = commit;
      break;
    }
    broken.push(commit);
  }
  // A reflog that names a broken commit fails `git gc`.
  for (const reflog of reflogs.filter((file) => isCutShort(file) || (broken.length > 0 && existsSync(file)))) {
    const kept = entriesOf(reflog).filter((line) => !broken.some((commit) => line.includes(commit)));
    writeWhole(reflog, kept.map((line) => `${line}\n`).join(''));
  }
  if (sound || newest === tip?.stdout.trim()) return;
  log(`${ref} in ${git_dir} was damaged${broken.length > 0 ? ` (${broken.join(', ')})` : ''}, and is put on ${newest}`);
  for (const file of [ref, `${ref}.lock`]) rmSync(join(git_dir, file), { force: true });
  await git(git_dir, env, 'update-ref', ref, newest);
}

/** Makes the index again from HEAD if it is damaged, or names objects that are gone. The files stay as they are. */
export async function mendIndex(place: Place, env: Env): Promise<void> {
  const admin = adminDirOf(place.worktree);
  if (!hasDamagedIndex(admin) && (await hasWholeIndex(place, env))) return;
  const index = join(admin, 'index');
  log(`${index} was damaged, and is made again`);
  rmSync(index, { recursive: true, force: true });
  // With a path, a merge that is under way stays so.
  await git(place.worktree, env, 'reset', '-q', 'HEAD', '--', '.');
}

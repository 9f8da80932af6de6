// Repairs files that a power cut may have damaged. A power cut looks like a reboot, and a file that it emptied looks
// like one that is meant to be empty. So such a file is restored from git, and the agent is told.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { blankFiles, listFiles, type Period, restoreFiles, revertedFiles } from '../../../adapters/git/power-cut-files';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { runDir, runsOf, taskFile } from '../../../home/task-files';
import { readOrDiscard, writeJson } from '../../../system/files';
import { log } from '../../../system/log';
import { wasLaunched } from '../../../system/processes/detached';
import { envIgnoringCopies, taskEnv } from '../environment';
import { isMadeBy, keepingLeftovers, recordLeftovers } from './leftovers';
import { requireSetupAgain } from './workspace-file';

export interface PossibleLoss {
  /** Writes from this time on may not have reached the disk. */
  since: number;
  writer: 'agent' | 'script' | 'person';
  /** For a writer that did not finish: the commit that it began on, and its run. */
  head?: string;
  run?: string;
}

interface PowerCutNotice {
  files: string[];
  /** The last run that had been started. */
  after?: string;
}

const MAX_LISTED_FILES = 50;
const DAEMON_START = performance.timeOrigin;

const noticeFile = (id: string): string => taskFile(id, 'cut.json');
const lastStarted = (id: string): string | undefined => runsOf(id).findLast((run) => wasLaunched(runDir(id, run)));
const readNotice = (id: string): PowerCutNotice | undefined => readOrDiscard(noticeFile(id));

/** Removes a script's output whole if any file in it is blank, since an installer trusts an existing folder. */
function outputToRemove(id: string, run: string, worktree: string, ignored: string[], period: Period): string[] {
  return ignored.flatMap((path) => {
    const blank = blankFiles(worktree, [path], period);
    return blank.length > 0 && isMadeBy(id, run, path) ? [path] : blank;
  });
}

export async function repairFiles(
  { id, worktree }: StepInput['task'],
  { since, writer, head, run }: PossibleLoss,
): Promise<void> {
  // Files changed since this daemon started are safe, unless the clock was wrong after the reboot.
  const period = { since, until: DAEMON_START > since ? DAEMON_START : Number.POSITIVE_INFINITY };
  if (writer === 'script' && run) await recordLeftovers(id, run, false);
  const env = envIgnoringCopies(id);
  const [changed, added, work] = [
    await listFiles(worktree, env, '--modified'),
    await listFiles(worktree, env, '--others'),
    new Set(await listFiles(worktree, taskEnv(id), '--others')),
  ];
  const reverted = new Set(head ? await revertedFiles(worktree, env, [...changed, ...added], head) : []);
  const damaged = (paths: string[]): string[] => [
    ...new Set([...blankFiles(worktree, paths, period), ...paths.filter((path) => reverted.has(path))]),
  ];
  const restored = damaged(changed);
  // A person's new, empty file is more likely intentional than damaged.
  const removed = damaged(writer === 'person' ? added.filter((path) => !work.has(path)) : added);
  const ignored = writer === 'person' ? [] : await listFiles(worktree, env, '--others', '--ignored', '--directory');

  const files = [...restored, ...removed.filter((path) => work.has(path))];
  if (files.length > 0)
    log(`a power cut may have damaged these files of ${id}, which are put back: ${files.join(', ')}`);
  if (files.length > 0 || (writer === 'agent' && head)) {
    const all = new Set([...(readNotice(id)?.files ?? []), ...files]);
    writeJson(noticeFile(id), {
      files: [...all].slice(0, MAX_LISTED_FILES),
      after: lastStarted(id),
    } satisfies PowerCutNotice);
  }
  if (removed.some((path) => !work.has(path)) || blankFiles(worktree, ignored, period).length > 0)
    requireSetupAgain(id);

  const output = writer === 'script' && run ? outputToRemove(id, run, worktree, ignored, period) : [];
  await keepingLeftovers(id, () => {
    for (const path of [...removed, ...output]) rmSync(join(worktree, path), { recursive: true, force: true });
  });
  await restoreFiles(worktree, env, restored);
}

/** The notice in the developer's prompt, until its work has been committed. */
export function powerCutNotice(id: string): string | undefined {
  const notice = readNotice(id);
  if (!notice) return undefined;
  const general =
    'The machine may have lost power while this worktree was being written to. The last edits and commits may be missing or incomplete, and so may build output: check them.';
  if (notice.files.length === 0) return general;
  const files = notice.files.map((file) => `- ${JSON.stringify(file)}`).join('\n');
  return `${general} These files were empty or out of date, and are now as git has them. Write them again, even one that is meant to be empty:\n\n${files}`;
}

/** Whether files were restored after the last run, which means that some of its writes were lost. */
export function lastRunLostWrites(id: string): boolean {
  const after = readNotice(id)?.after;
  return Boolean(after?.endsWith('developer')) && after === lastStarted(id);
}

export const forgetPowerCut = (id: string): void => rmSync(noticeFile(id), { force: true });

// A process that outlives the daemon. All that is known of it is in its folder, so any later attempt can attach.
import { spawn } from 'node:child_process';
import { existsSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../domain/errors';
import type { Env, ProcessEnding, ProcessId } from '../../domain/process';
import { makeDir, readText, syncToDisk, unlessDamaged, unlessMissing } from '../files';
import { flushCommand } from '../flush';
import { shortHash } from '../hash';
import { MAX_TICK_MS } from '../stopwatch';
import { exitFileOf, exitStatusIn } from './exit-status';
import { fromPsRows, type ListedProcess, type Selector, withFamily } from './family';
import { membersOf, notedGroups, noteGroups } from './groups';
import { commandLine, identify } from './identity';
import { tagCommand, tagged } from './limit-tag';
import { endSelected, markEnv, marked } from './marks';
import { HAS_PROC, recentPsRows } from './ps';

export interface LaunchOptions {
  argv: string[];
  cwd: string;
  env: Env;
  input?: string;
  /** Send standard error to the `stdout` file too. */
  mergeOutput?: boolean;
  /** What it leaves running gets the log itself, and does not depend on a process that copies to it. */
  startsServices?: boolean;
  /** Folders that it writes in. They are flushed to disk before its exit status is written. */
  writesIn?: string[];
}

export interface WatchOptions {
  /** The time, not counting machine sleep, after which the whole process tree is ended. */
  limitMs?: number;
  /** Stops watching; the process goes on. */
  signal?: AbortSignal;
  /** Called a few times a second. */
  onTick?: () => void | Promise<void>;
  /** While this returns true, time does not count towards `limitMs`. */
  isWaiting?: () => boolean;
}

// On Linux, a script's `>/dev/stderr` opens the log anew and would empty it. So scripts write to a pipe. What they leave
// running may keep that open, so the rest of the output is waited for only briefly. A stop ends the writers first,
// and `tee` goes on reading when the disk is full.
const THROUGH_PIPE = `(trap '' INT TERM; command -p tee -a "$d/stdout") <"$d/pipe" >/dev/null 2>&1 & copier=$!
exec 3>"$d/pipe"; command -p rm "$d/pipe"; "$@" >&3 2>&3 3>&-; code=$?; exec 3>&-
for pause in 0 0.01 0.05 0.1 0.3 0.5; do command -p sleep $pause; kill -0 $copier 2>/dev/null || break; done`;

// The wrapper claims the folder itself, with an exclusive create: a second launch exits at once, wherever the
// first launcher died. On a full disk it waits for free space, so that the run is not mistaken for a killed one.
// The claim is on the disk before the command starts, so that no power cut starts it twice.
const WRAPPER = `d=$0; merge=$1; piped=$2; flush=$3; shift 3; echo started; exec >/dev/null 2>&1
set -C; true >"$d/pid" || exit 0; set +C
keep() { until echo $1 2>/dev/null >"$d/$2" || [ ! -d "$d" ]; do sleep 1; done; }
keep $$ pid; command -p sync "$d"
exec <"$d/stdin" >>"$d/stdout" 2>>"$d/$merge"
if [ -n "$piped" ] && command -p mkfifo "$d/pipe" 2>/dev/null; then ${THROUGH_PIPE}
else "$@"; code=$?; fi
eval "$flush" 2>/dev/null; keep $code exit
[ -z "$flush" ] || command -p sync "$d/exit" "$d"`;

const TICK_MS = 200;
const SAVE_EVERY_MS = 5000;
const NOTE_GROUPS_EVERY_MS = 1000;

/** Exits of this daemon's own children, which need no polling. */
const children = new Map<string, Promise<unknown>>();

export const stdoutOf = (dir: string): string => join(dir, 'stdout');
export const stderrOf = (dir: string): string => join(dir, 'stderr');
export const wasLaunched = (dir: string): boolean => children.has(dir) || existsSync(join(dir, 'pid'));

const numberIn = (file: string): number => Number(unlessDamaged(() => readText(file))) || 0;

/** Names the folder on the wrapper's command line, in characters that `ps` does not escape. */
const wrapperName = (dir: string): string => `layby-wrapper-${shortHash(dir, 16)}`;

/** Starts the process for `dir`, unless one was ever started there. */
export async function launchDetached(dir: string, options: LaunchOptions): Promise<void> {
  const { argv, cwd, env, input = '', mergeOutput, startsServices, writesIn } = options;
  if (wasLaunched(dir)) return;
  writeFileSync(join(makeDir(dir), 'stdin'), input, { mode: 0o600 });
  const flush = writesIn ? flushCommand([dir, ...writesIn]) : '';
  const args = [
    '-c',
    `: ${wrapperName(dir)}; ${tagCommand(dir)}\n${WRAPPER}`,
    dir,
    mergeOutput ? 'stdout' : 'stderr',
    mergeOutput && !startsServices ? 'piped' : '',
    flush,
    ...argv,
  ];
  const child = spawn('/bin/sh', args, {
    cwd,
    env: { ...env, ...markEnv(dir) },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  children.set(dir, exited);
  void exited.then(() => children.delete(dir));
  // Once the wrapper has printed its first line, it can be found by its mark.
  const started = await text(child.stdout);
  child.unref();
  if (!started) throw new Error(`${argv[0]} could not be started in ${cwd}: ${messageOf(await exited)}`);
}

/** The wrapper, if it still runs. Its command line names the folder, which a recycled pid's does not. */
export function liveWrapperOf(dir: string): ProcessId | undefined {
  const pid = numberIn(join(dir, 'pid'));
  const line = pid > 0 ? commandLine(pid) : '';
  // The first release's wrappers have only the path.
  return line.includes(wrapperName(dir)) || line.includes(dir) ? identify(pid) : undefined;
}

/** How the process ended, or undefined while it runs. */
export function endingOf(dir: string): ProcessEnding | undefined {
  // Liveness is read first: a wrapper writes its status before it exits.
  const running = children.has(dir) || liveWrapperOf(dir) !== undefined;
  if (existsSync(join(dir, 'timed-out'))) return running ? undefined : { ended: 'timed_out' };
  const code = exitStatusIn(dir);
  if (code !== undefined) return { ended: 'exited', code };
  return running ? undefined : { ended: 'lost' };
}

/** When the process began and ended, from file timestamps. For a lost one, the end is estimated from its last write. */
export function lifetimeOf(dir: string): { began: number; ended: number } {
  const statsOf = (name: string): Stats | undefined => statSync(join(dir, name), { throwIfNoEntry: false });
  // Prefer the birth time, where the file system has one: later damage to the file does not change it.
  const createdAt = (name: string): number | undefined => statsOf(name)?.birthtimeMs || statsOf(name)?.ctimeMs;
  const lastWrite = Math.max(...['pid', 'stdout', 'awake'].map((name) => statsOf(name)?.ctimeMs ?? 0));
  return {
    began: createdAt('stdin') ?? Number.POSITIVE_INFINITY,
    ended: createdAt('exit') ?? lastWrite + 2 * SAVE_EVERY_MS,
  };
}

/** The members of the wrapper's own group, and of the groups that its descendants were seen in. */
function inGroupsOf(dir: string, all: ListedProcess[]): ListedProcess[] {
  const leader = numberIn(join(dir, 'pid'));
  if (leader <= 1) return [];
  const { began, ended } = lifetimeOf(dir);
  const pidInUse = all.some(({ pid }) => pid === leader);
  return [
    ...(pidInUse && liveWrapperOf(dir) ? all.filter(({ leaders }) => leaders.includes(leader)) : []),
    ...membersOf([...(pidInUse ? [] : [{ leader, at: ended }]), ...notedGroups(dir)], began, all),
  ];
}

/** Selects what was started from these folders and still runs, whether or not their own processes do. */
export const startedFrom =
  (...dirs: string[]): Selector =>
  (all) => [...marked(...dirs)(all), ...tagged(...dirs)(all), ...dirs.flatMap((dir) => inGroupsOf(dir, all))];

/** Ends the process and everything that it started. False if any process survives. */
export const terminateDetached = (dir: string): Promise<boolean> => endSelected(startedFrom(dir));

/** Syncs the output before the ending is reported, so that it can still be read after a power cut. */
function syncOutput(dir: string): void {
  for (const path of [stdoutOf(dir), stderrOf(dir), exitFileOf(dir), dir])
    unlessDamaged(() => unlessMissing(() => syncToDisk(path)));
}

/** Waits for the process in `dir` to end. */
export async function watchDetached(
  dir: string,
  { limitMs, signal, onTick, isWaiting }: WatchOptions = {},
): Promise<ProcessEnding> {
  const awakeFile = join(dir, 'awake');
  let awake = numberIn(awakeFile);
  let saved = awake;
  let noted = 0;
  let wake = (): void => {};
  void children.get(dir)?.then(() => wake());

  for (let last = Date.now(); ; ) {
    const ending = endingOf(dir);
    if (ending) {
      syncOutput(dir);
      return ending;
    }
    signal?.throwIfAborted();
    await onTick?.();
    if (!isWaiting?.()) awake += Math.min(Math.max(Date.now() - last, 0), MAX_TICK_MS);
    last = Date.now();
    if (awake - saved >= SAVE_EVERY_MS) {
      unlessDamaged(() => writeFileSync(awakeFile, String(awake)));
      saved = awake;
    }
    // Without /proc there are no tags, and a group that a descendant has made is known only by having been seen.
    if (!HAS_PROC && Math.abs(last - noted) >= NOTE_GROUPS_EVERY_MS) {
      const all = fromPsRows(recentPsRows());
      noteGroups(dir, withFamily(inGroupsOf(dir, all), all));
      noted = last;
    }
    if (limitMs !== undefined && awake >= limitMs) {
      writeFileSync(join(dir, 'timed-out'), '');
      await terminateDetached(dir);
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, TICK_MS);
    });
  }
}

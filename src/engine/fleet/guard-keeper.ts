import { type ChildProcess, spawn } from 'node:child_process';
import { join } from 'node:path';
import { log } from '../../system/log';
import { inHome, PACKAGE_ROOT } from '../../system/paths';
import type { Engine } from '../engine';
import { every } from '../reactor';

const CHECK_INTERVAL_MS = 5000;
/** An idle guard stays this long, so that a busy lock does not start one for each command. */
const LINGER_MS = 60_000;

/** Keeps `src/lock-guard.ts` running while it is `needed`. Returns a function to call when that may have changed. */
export function keepGuard(engine: Engine, needed: () => boolean): () => void {
  let guard: ChildProcess | undefined;
  let neededAt = 0;

  function start(): ChildProcess {
    const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'dist/lock-guard.js')], {
      cwd: inHome(),
      detached: true,
      stdio: ['pipe', 'ignore', 'inherit'],
    });
    const forget = (): void => {
      if (guard === child) guard = undefined;
    };
    child.on('exit', forget).on('error', (error) => {
      log('could not start the lock guard', error);
      forget();
    });
    child.unref();
    return child;
  }

  function startOrStop(): void {
    if (needed()) {
      neededAt = Date.now();
      guard ??= start();
    } else if (Date.now() > neededAt + LINGER_MS) {
      guard?.stdin?.destroy();
      guard = undefined;
    }
  }

  every(engine, CHECK_INTERVAL_MS, startOrStop);
  return startOrStop;
}

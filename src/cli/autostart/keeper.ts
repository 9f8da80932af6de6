// What the service runs. Any command may start the daemon, and a newer layby replaces it, so the service cannot be
// the daemon itself: it would find the home locked by another daemon, which nothing would then restart.
import { existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Starter } from '../../client/starter';
import type { Env } from '../../domain/process';
import { log } from '../../system/log';
import { homeOf, inHome } from '../../system/paths';

const CHECK_INTERVAL_MS = 1000;
const RETRY_DELAY_MS = 30_000;

/** Keeps a daemon running until `signal`, except between a `layby stop` and the next command. */
export async function keepDaemon(signal: AbortSignal): Promise<void> {
  const starter = new Starter(homeOf(), process.env as Env);
  rmSync(inHome('stopped'), { force: true });
  while (!signal.aborted) {
    let pause = CHECK_INTERVAL_MS;
    try {
      if (!existsSync(inHome('stopped'))) starter.ensure();
    } catch (error) {
      log('the daemon did not start', error);
      pause = RETRY_DELAY_MS;
    }
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}

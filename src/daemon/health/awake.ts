import { setTimeout as sleep } from 'node:timers/promises';

const STEP_MS = 10;

/**
 * Waits until `done`, for at most `ms` of time in which this process could run, and returns whether it is done. System
 * sleep or CPU starvation delays the server just as much, so that time is not counted.
 */
export async function waitWhileAwake(ms: number, done: () => boolean): Promise<boolean> {
  for (let awake = 0; awake < ms && !done(); ) {
    const before = performance.now();
    await sleep(STEP_MS);
    awake += Math.min(performance.now() - before, 2 * STEP_MS);
  }
  return done();
}

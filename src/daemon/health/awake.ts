import { setTimeout as sleep } from 'node:timers/promises';

const STEP_MS = 10;

/**
 * Waits until `done`, for at most `ms` of the time in which this process could run, and says whether it came to that.
 * A sleep or a starved machine holds the server up just as long, so that time is not held against it.
 */
export async function whileAwake(ms: number, done: () => boolean): Promise<boolean> {
  for (let awake = 0; awake < ms && !done(); ) {
    const before = performance.now();
    await sleep(STEP_MS);
    awake += Math.min(performance.now() - before, 2 * STEP_MS);
  }
  return done();
}

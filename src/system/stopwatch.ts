const TICK_MS = 200;
/** A longer gap between ticks means that the machine was asleep. */
export const MAX_TICK_MS = 2000;

/** Runs `work` with a clock of the time that the machine has been awake. On macOS, `performance.now()` counts sleep. */
export async function withStopwatch<T>(work: (elapsedMs: () => number) => Promise<T>): Promise<T> {
  let [awake, last] = [0, performance.now()];
  function elapsedMs(): number {
    const now = performance.now();
    awake += Math.min(now - last, MAX_TICK_MS);
    last = now;
    return awake;
  }
  const timer = setInterval(elapsedMs, TICK_MS);
  try {
    return await work(elapsedMs);
  } finally {
    clearInterval(timer);
  }
}

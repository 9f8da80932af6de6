import type { Engine } from '../engine';

/**
 * Repeats `work` every `ms` for as long as it gives true, and again after each change in `topic`. An idle daemon is
 * then not woken to find that there is nothing to watch.
 */
export function whileNeeded({ view, stopping }: Engine, topic: string, ms: number, work: () => boolean): void {
  let due = false;

  function plan(): void {
    if (!due) setTimeout(tick, ms).unref();
    due = true;
  }

  function tick(): void {
    due = false;
    if (!stopping.aborted && work()) plan();
  }

  view.on(topic, plan);
  plan();
}

import type { Engine } from './engine';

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

/** Background work that keeps the world in step with the view. It starts with a full view and ends at `stopping`. */
export type Reactor = (engine: Engine) => void;

/** Repeats `work` until the engine stops. */
export function every(engine: Engine, ms: number, work: () => void): void {
  const timer = setInterval(work, ms);
  engine.stopping.addEventListener('abort', () => clearInterval(timer));
}

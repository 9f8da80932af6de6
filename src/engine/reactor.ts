import type { Engine } from './engine';

/**
 * Repeats `work` every `ms` while it returns true, and starts again after each change in `topic`. An idle daemon thus
 * has no timer to wake it.
 */
export function whileNeeded({ view, stopping }: Engine, topic: string, ms: number, work: () => boolean): void {
  let scheduled = false;

  function schedule(): void {
    if (!scheduled) setTimeout(tick, ms).unref();
    scheduled = true;
  }

  function tick(): void {
    scheduled = false;
    if (!stopping.aborted && work()) schedule();
  }

  view.on(topic, schedule);
  schedule();
}

/** Background work driven by the view. It starts once the view is loaded, and ends at `stopping`. */
export type Reactor = (engine: Engine) => void;

/** Repeats `work` until the engine stops. */
export function every(engine: Engine, ms: number, work: () => void): void {
  const timer = setInterval(work, ms);
  engine.stopping.addEventListener('abort', () => clearInterval(timer));
}

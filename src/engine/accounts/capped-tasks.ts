// After a cap lifts, a task that waited on it is not woken until an agent slot is about to be free for it.
import type { Task } from '../../domain/task/task';
import type { View } from '../view/view';

/** The change that a capped task has not seen yet: one of its caps is `gone`, or they have `changed`. */
export function capChangeFor(view: View, { waiting, capGenerations }: Task): 'gone' | 'changed' | undefined {
  if (!waiting) return undefined;
  // Records from the first release have no `capGenerations`.
  if (!capGenerations) return waiting.reason === 'usage_cap' ? 'changed' : undefined;
  const gates = Object.entries(capGenerations).map(([name, seen]) => ({ seen, ...view.entry('account', name) }));
  if (gates.some(({ value, open }) => value && (!open || !value.cap))) return 'gone';
  return gates.some(({ value, seen }) => value && value.generation > seen) ? 'changed' : undefined;
}

/** Calls `listener` when a cap starts, is renewed or ends, but not for new waiters. Returns an unsubscribe function. */
export function onCapChange(view: View, listener: () => void): () => void {
  const capsNow = (): string =>
    String(view.entries('account').map(({ id, open, value }) => open && value.cap && `${id} ${value.generation}`));
  let caps = capsNow();
  return view.on('account', () => {
    const before = caps;
    caps = capsNow();
    if (caps !== before) listener();
  });
}

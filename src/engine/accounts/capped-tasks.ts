// A task that waits on a cap sleeps on after the cap is gone, until a slot is about to be free for it.
import type { Task } from '../../domain/task/task';
import type { View } from '../view/view';

/** What a task that waits on caps has yet to hear: one is `gone`, or they have `changed`. */
export function capChangeFor(view: View, { waiting, capGenerations }: Task): 'gone' | 'changed' | undefined {
  if (waiting?.reason !== 'usage_cap') return undefined;
  // The first release did not store them.
  if (!capGenerations) return 'changed';
  const gates = Object.entries(capGenerations).map(([name, seen]) => ({ seen, ...view.entry('account', name) }));
  if (gates.some(({ value, open }) => value && (!open || !value.cap))) return 'gone';
  return gates.some(({ value, seen }) => value && value.generation > seen) ? 'changed' : undefined;
}

/** Listens for a cap that closes, is renewed or ends, and not for each waiter that comes. Gives the way to stop. */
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

/** A task as users see it. */
export function taskAsShown(view: View, task: Task): Task {
  if (!task.capGenerations) return task;
  const { capGenerations, ...shown } = task;
  return capChangeFor(view, task) === 'gone' ? { ...shown, waiting: { reason: 'agent_slot', until: null } } : shown;
}

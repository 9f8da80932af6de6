const tails = new Map<string, Promise<unknown>>();

/** Runs `work` after all earlier work with the same key. A retried activity may overlap its first attempt. */
export function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
  const done = (tails.get(key) ?? Promise.resolve()).then(work);
  const tail: Promise<unknown> = done.catch(() => {}).then(() => tails.get(key) === tail && tails.delete(key));
  tails.set(key, tail);
  return done;
}

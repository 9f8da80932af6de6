/**
 * For a deadline that no command can end, within which something must first happen. `attempt` gets the deadline in
 * seconds, and gives nothing if the machine was too slow for it; it then gets a longer one.
 */
export async function withEnoughTime<T>(seconds: number, attempt: (seconds: number) => Promise<T>) {
  const deadlines = [seconds, Math.max(2 * seconds, 10), 30];
  for (const deadline of deadlines) {
    const value = await attempt(deadline);
    if (value) return value as Exclude<typeof value, false | '' | 0>;
  }
  throw new Error(`none of ${deadlines.join(', ')} seconds was enough for ${attempt}`);
}

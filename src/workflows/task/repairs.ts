// Work that `install`, a commit hook or `check` refuses goes back to the developer, `limits.repairs` times in a round.

import type { TaskContext } from './context';

/** Counts a refusal. Once the repairs are used up, it returns what to tell a person. */
export function countRepair({ state }: TaskContext, failure: string): string | undefined {
  if (++state.repairs <= state.limits.repairs) return undefined;
  return `${failure} The work has failed ${state.repairs} times in this round.`;
}

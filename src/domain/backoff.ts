export interface Backoff {
  backoff_first: number;
  backoff_longest: number;
}

/** The delay after `failures` consecutive failures, counted from 1. */
export const backoff = ({ backoff_first, backoff_longest }: Backoff, failures: number): number =>
  Math.min(backoff_first * 2 ** Math.min(failures - 1, 30), backoff_longest);

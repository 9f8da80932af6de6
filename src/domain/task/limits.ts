import type { Backoff } from '../backoff';

export interface DailyLimits {
  daily_cost?: number;
  daily_tokens?: number;
}

/** The `limits` of config.yaml, as a task freezes them. Times are in milliseconds. */
export interface Limits extends Backoff, DailyLimits {
  /** The time limit of one run, not counting time that the machine sleeps. */
  developer: number;
  reviewer: number;
  setup: number;
  check: number;
  /** All of a task's waits on caps and outages together. */
  wait_budget: number;
  /** The wait on a cap that names no reset. */
  unknown_reset: number;
  /** How long the first run after a reset has to show a model reply before another may try. */
  probe: number;
  /** How long the signer of a commit may take. */
  signing: number;
  /** The ceiling on a task's runs of any kind. */
  runs: number;
  /** The most consecutive agent turns that may end in a wait. */
  yields: number;
  /** How long an agent may go with no output and no command at work. */
  silence: number;
  /** Further runs of a failed check before the developer is told. */
  check_retries: number;
  retries: number;
  repairs: number;
  /** Repairs after a pull request's checks fail, and how long those checks may be pending. */
  ci_repairs: number;
  ci_pending: number;
}

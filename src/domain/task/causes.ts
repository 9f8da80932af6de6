// Why a task stopped for a person, where the action's type does not say. The words are in describe.ts.

import type { StopKind } from '../agent/agent';

export type Cause =
  | 'by_hand'
  | 'login'
  | 'billing'
  | 'agent_limit'
  | 'budget'
  | 'sandbox'
  | 'install'
  | 'setup'
  | 'stack'
  | 'dependency'
  | 'deadlock'
  | 'long_wait'
  | 'reviews'
  | 'conflict'
  | 'base_red'
  | 'cannot_land'
  | 'branch_in_use'
  | 'remote'
  | 'pull_request'
  | 'step_failed';

export const CAUSE_OF_STOP: Partial<Record<StopKind, Cause>> = {
  auth: 'login',
  billing: 'billing',
  budget: 'agent_limit',
  sandbox_unavailable: 'sandbox',
};

const CAUSE_OF_CODE: Record<string, Cause> = { STACK_NOT_UP: 'stack', BRANCH_IN_USE: 'branch_in_use' };

/** For a step of layby's own that failed with this code. */
export const causeOfFailure = (code = ''): Cause => CAUSE_OF_CODE[code] ?? 'step_failed';

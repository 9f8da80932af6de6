import type { StopKind } from './agent';

export type StopResponse =
  'go_on' | 'wait_for_reset' | 'wait_for_admission' | 'back_off' | 'ask' | 'new_conversation' | 'retry';

/** What layby does about each way in which an agent can stop, whatever its runtime. */
export const RESPONSE_TO: Record<StopKind, StopResponse> = {
  finished: 'go_on',
  usage_capped: 'wait_for_reset',
  throttled: 'back_off',
  outage: 'back_off',
  billing: 'ask',
  auth: 'ask',
  budget: 'ask',
  sandbox_unavailable: 'ask',
  conversation_lost: 'new_conversation',
  held: 'wait_for_admission',
  interrupted: 'retry',
  failed: 'retry',
};

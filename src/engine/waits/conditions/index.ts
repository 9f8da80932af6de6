import { account } from './account';
import { capacity } from './capacity';
import type { Condition } from './condition';
import { ci, prReview, prState } from './github';
import { guidance } from './guidance';
import { lease } from './lease';
import { linear } from './linear';
import { lock } from './lock';
import { chat, event } from './messages';
import { task } from './task';
import { testRun } from './test-run';
import { timer } from './timer';

export const conditions: Record<string, Condition> = {
  // One a line, in the order of the help.
  lease,
  capacity,
  lock,
  timer,
  event,
  chat,
  guidance,
  'test-run': testRun,
  task,
  account,
  ci,
  'pr-review': prReview,
  'pr-state': prState,
  linear,
};

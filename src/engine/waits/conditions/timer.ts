import { z } from 'zod';
import { duration } from '../../../config/fields';
import { iso } from '../../../domain/time';
import { LONGEST_TIMEOUT_MS } from '../../../domain/wait/wait';
import { defineCondition } from './condition';

export const timer = defineCondition({
  usage: 'timer:duration=D',
  meaning: 'the time has passed',
  keys: z.strictObject({ duration: duration.refine((ms) => ms <= LONGEST_TIMEOUT_MS, 'a wait lasts at most 72h') }),
  resolve: (given, { caller }) => ({ due: caller.startedAt + given.duration }),
  topics: () => [],
  dueAt: ({ due }) => due,
  evaluate: ({ due }, { now }) => (now >= due ? { facts: { due: iso(due) } } : undefined),
  pendingFacts: ({ due }) => ({ due: iso(due) }),
});

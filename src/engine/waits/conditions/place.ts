import { z } from 'zod';
import { workflowIdOf } from '../../../domain/records';
import { nodeId } from '../../../domain/wait/node-ids';
import { defineCondition } from './condition';
import { grantOf } from './lock';

const keys = z.strictObject({
  pool: z.string(),
  ticket: z.string(),
  /** How long a grant is kept for the agent, and how long the place is held after the deadline. */
  pickUpMs: z.number(),
  holdMs: z.number(),
  /** What the agent should do with the grant. */
  next: z.string(),
});

export type PlaceArgs = z.output<typeof keys>;

/** The place in a lock's line that a yielding agent left to its task. Internal, so not listed in `conditions`. */
export const place = defineCondition({
  usage: 'place',
  meaning: 'the place has been granted',
  keys,
  resolve: (given) => given,
  topics: ({ pool }) => [workflowIdOf('pool', pool)],
  evaluate({ pool, ticket, next }, context) {
    const grant = grantOf(context, pool, ticket);
    return grant && { facts: { ...grant.facts, next } };
  },
  awaits: ({ ticket }) => ({ node: nodeId.place(ticket) }),
  holding: ({ pool, ticket: id, pickUpMs, holdMs }) => ({
    take: ({ engine }) =>
      engine.pools.apply(pool, {
        do: 'amend',
        id,
        unset: ['process', 'waiter'],
        // The grant expires, or a task that must first wait for an agent slot would keep the lock from everyone.
        set: { unattended: true, maxAgeMs: pickUpMs },
      }),
    release: async ({ engine }, kept) => kept || engine.pools.apply(pool, { do: 'hold', id, forMs: holdMs }),
  }),
});

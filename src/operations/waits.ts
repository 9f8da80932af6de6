import { z } from 'zod';
import { duration } from '../config/fields';
import type { Incident } from '../domain/caller';
import {
  type ConditionFacts,
  LONGEST_TIMEOUT_MS,
  MAX_CONDITIONS,
  type MatchReport,
  type WaitRow,
} from '../domain/wait/wait';
import { described, id, type Operation, owner } from './operation';

export interface WaitReceipt extends ConditionFacts {
  /** Absent if it was true at once. */
  wait_id?: string;
  matched: (MatchReport & { log_tail?: string })[];
  next_cursor: string;
  deadline: string;
  /** The call took up a wait that an earlier one had left. */
  resumed?: boolean;
  short_timeout_reason?: string;
  incident?: Incident;
}

export const shortTimeoutReason = z
  .string()
  .trim()
  .min(1, 'give a reason')
  .max(300, 'a reason is at most 300 characters');

const CONDITIONS = `Each is kind:key=value,… and one of:
event:type=T[,subject=S] · chat:channel=C (* is any) · timer:duration=D · test-run:id=RUN · guidance:request=ID
task:id=ID[,status=S] · account:name=A · lock:name=N[,lane=L][,claim=true] · capacity:pool=P,slots>=N
lease:id=ID[,state=provisioning|active|reaped] · ci:pr=N · ci:branch=B · pr-review:pr=N · pr-state:pr=N[,state=S]
linear:issue=ID[,state=S]`;

export const waitOperations = {
  wait: {
    description:
      'Sleep until a condition is true; use it in place of any polling. What is true already matches at once, and the same call made again misses nothing. Inside a task it answers with the code YIELD: end your turn, and you are resumed with the result.',
    agent: true,
    waits: true,
    input: z.strictObject({
      conditions: z.array(z.string().max(1000)).min(1).max(MAX_CONDITIONS).describe(CONDITIONS),
      all: z.boolean().default(false).describe('Wait for every condition, not just the first'),
      timeout: duration
        .refine((ms) => ms <= LONGEST_TIMEOUT_MS, 'a wait lasts at most 72h')
        .optional()
        .describe('From 2h to 72h; 24h by default'),
      since: z.string().max(64).optional().describe('The next_cursor of an earlier receipt, to miss no message'),
      heartbeat: z.boolean().default(false).describe("Keep the owner's stacks and locks alive meanwhile"),
      allow_short_timeout: shortTimeoutReason.optional().describe('Why a timeout under 2h is needed'),
      owner,
    }),
    output: described<WaitReceipt>('What matched, and the cursor to go on from'),
  },
  'wait list': {
    description: 'The open waits, and those whose result has not been fetched.',
    agent: true,
    reads: true,
    input: z.strictObject({ owner: owner.describe("Only this owner's") }),
    output: z.object({ waits: described<WaitRow[]>('The waits, oldest first'), total: z.int() }),
  },
  'wait cancel': {
    description: 'End a wait, and give back any place that it holds.',
    agent: true,
    input: z.strictObject({ id }),
    output: z.object({ wait_id: z.string() }),
  },
  'wait leave': {
    description: 'Cancel the wait of a call that was interrupted.',
    internal: true,
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ request: z.string().max(64) }),
    output: z.object({}),
  },
} satisfies Record<string, Operation>;

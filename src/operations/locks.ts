import { z } from 'zod';
import { count, duration, name, word } from '../config/fields';
import type { Incident } from '../domain/caller';
import type { PoolReport, QueueFields } from '../domain/pool/report';
import { PRIORITIES } from '../domain/pool/ticket';
import { LONG_WAIT } from '../domain/time';
import { described, type Operation, owner } from './operation';

/** Options common to every operation that joins a line. */
export const lineOptions = {
  owner,
  priority: word(PRIORITIES).prefault('normal'),
  purpose: z.string().max(200).optional().describe('Shown to those who wait behind'),
  timeout: duration.prefault(LONG_WAIT).describe('How long to wait in line'),
  hold_on_timeout: duration.prefault(LONG_WAIT).describe('How long the place is held after the timeout'),
};

const request = { name, units: count(10_000).default(1), ...lineOptions };
const pid = z.int().min(1);

export interface LockReceipt extends QueueFields {
  outcome?: 'queued';
  name: string;
  ticket: string;
  owner: string;
  lane?: number;
  /** The caller runs inside a command that already holds this lock. */
  nested?: boolean;
  /** When the lock expires, if it is not tied to a process. */
  expires?: string;
  incident?: Incident;
}

const receipt = described<LockReceipt>('The ticket, and where it stands');
const removed = z.object({ name: z.string(), tickets: z.array(z.string()).describe('The tickets that were removed') });

export const lockOperations = {
  'lock enter': {
    description: 'Wait for a lock on behalf of a command that is about to start.',
    internal: true,
    agent: true,
    waits: true,
    input: z.strictObject({ ...request, pid }),
    output: described<LockReceipt & { env: Record<string, string> }>("The grant, and the command's variables"),
  },
  'lock leave': {
    description: 'Give back the ticket of `lock enter`.',
    internal: true,
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ name, ticket: z.string().max(64) }),
    output: z.object({ lost: z.boolean().optional().describe('It had run out while this host was silent') }),
  },
  'lock acquire': {
    description: 'Wait for a lock and keep it until it is released. Acquiring it again renews it.',
    agent: true,
    waits: true,
    input: z.strictObject({
      ...request,
      pid: pid
        .optional()
        .describe('Keep the lock as long as this process lives; without it, 6 h from the last acquire'),
      wait: z.boolean().default(true).describe('False: join the line and return at once'),
    }),
    output: receipt,
  },
  'lock release': {
    description: 'Give back an acquired lock, or the place in line for it.',
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ name, owner }),
    output: removed,
  },
  'lock cancel': {
    description: "Give up an owner's places in a lock's line, held ones too.",
    agent: true,
    input: z.strictObject({ name, owner }),
    output: removed,
  },
  'lock clear': {
    description: 'Free a lock from holders that are not provably alive.',
    input: z.strictObject({ name, force: z.boolean().default(false).describe('End a live holder first') }),
    output: removed,
  },
  'lock list': {
    description: 'Each lock and pool, with its holders and its line.',
    agent: true,
    reads: true,
    input: z.strictObject({ limit: count(20_000).default(100).describe('How many places of each line to give') }),
    output: z.object({ locks: described<PoolReport[]>('The locks') }),
  },
} satisfies Record<string, Operation>;

import { z } from 'zod';
import { duration, name } from '../config/fields';
import type { Incident } from '../domain/caller';
import type { Lease, StackUsage } from '../domain/lease/lease';
import type { QueueFields } from '../domain/pool/report';
import type { Env } from '../domain/process';
import { lineOptions } from './locks';
import { described, id, type Operation } from './operation';

/** A lease in a list. */
export interface LeaseRow extends Omit<Lease, 'id' | 'request' | 'slot_key' | 'digest' | 'pool_id' | 'users'> {
  lease_id: string;
  /** What keeps it active: `up`, `run`, `task` or `reserved`. */
  used_by: string[];
  queue_position?: number;
  queue_hold?: QueueFields['queue_hold'];
}

export interface StackReceipt extends LeaseRow, QueueFields {
  outcome?: 'queued';
  /** Given while the stack is up. */
  connection?: Env;
  /** It was idle, and passed its health check. */
  adopted?: boolean;
  /** It is in use, so it stays as it was made although its definition has changed. */
  outdated?: boolean;
  /** Why it fails its health check. It is in use, so it is not rebuilt automatically. */
  unhealthy?: string;
  /** The log of `up`. */
  log?: string;
  incident?: Incident;
}

const positive = duration.refine((ms) => ms > 0, 'give at least 1s');
const reap_timeout = positive.optional().describe('How long to wait for the proof of a teardown; 5m by default');

const request = {
  name: name.optional().describe('A stack in layby.yaml; by default the only one, or `task.stack`'),
  slot: name.optional().describe('Names one of several copies of the stack for this worktree'),
  ...lineOptions,
  idle_ttl: duration.optional().describe('How long the stack lasts without use or touch; 30m by default'),
  provision_timeout: positive.optional().describe('How long it may take to come up; 15m by default'),
  reap_timeout,
  host: name.optional().describe('The host on which it runs, or `any` for the first with room'),
  wait: z.boolean().default(true).describe('False: if there is a line, join it and return at once'),
};

const receipt = described<StackReceipt>('The lease, where it stands, and its connection');
const leaseInput = z.strictObject({ id });

export const stackOperations = {
  'stack up': {
    description: "Wait for room, bring up this worktree's copy of a stack, and give its connection.",
    agent: true,
    waits: true,
    input: z.strictObject(request),
    output: receipt,
  },
  'stack enter': {
    description: "Wait for a slot's turn and its stack on behalf of a command that is about to start.",
    internal: true,
    agent: true,
    waits: true,
    input: z.strictObject({ ...request, pid: z.int().positive(), reap: z.boolean().optional() }),
    output: described<Partial<StackReceipt> & { env?: Env }>(
      "The lease, and unless it is queued the command's variables",
    ),
  },
  'stack leave': {
    description: 'Say that the command of `stack enter` has ended.',
    internal: true,
    agent: true,
    waits: true,
    despiteConfig: true,
    input: z.strictObject({ id, ticket: z.string().max(64), reap: z.boolean().default(false), reap_timeout }),
    output: receipt,
  },
  'stack withdraw': {
    description: 'Give up what an interrupted `stack up` or `stack enter` was waiting for.',
    internal: true,
    agent: true,
    despiteConfig: true,
    input: z.strictObject({ ticket: z.string().max(64), id: id.optional(), turn: z.string().max(200).optional() }),
    output: z.object({}),
  },
  'stack status': {
    description: 'One lease: its state, its place in line and its connection.',
    agent: true,
    reads: true,
    despiteConfig: true,
    input: leaseInput,
    output: receipt,
  },
  'stack touch': {
    description: "Keep a lease for another idle-ttl, and measure its stack's memory and CPU.",
    agent: true,
    despiteConfig: true,
    input: leaseInput,
    output: described<StackReceipt & { usage?: StackUsage }>('The lease, and what its stack uses'),
  },
  'stack done': {
    description: 'Finish with a stack. It stays idle for this worktree to adopt again, unless it is reaped.',
    agent: true,
    waits: true,
    despiteConfig: true,
    input: z.strictObject({
      id,
      reap: z.boolean().default(false).describe('Tear it down now, and wait for the proof'),
      reap_timeout,
    }),
    output: receipt,
  },
  'stack cancel': {
    description: 'End a lease in any state, and wait for the proof of its teardown.',
    agent: true,
    waits: true,
    despiteConfig: true,
    input: z.strictObject({
      id,
      reap_timeout,
      force: z.boolean().default(false).describe('Give its units back even without proof; for operators'),
    }),
    output: receipt,
  },
  'stack resume': {
    description: "Take up a lease's held place again. It is provisioned when its turn comes.",
    agent: true,
    input: leaseInput,
    output: receipt,
  },
  'stack list': {
    description: 'The leases that have not been reaped.',
    agent: true,
    reads: true,
    input: z.strictObject({ all: z.boolean().default(false).describe('Reaped ones too') }),
    output: z.object({ leases: described<LeaseRow[]>('The leases, oldest first') }),
  },
} satisfies Record<string, Operation>;

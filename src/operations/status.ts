import { z } from 'zod';
import type { Account } from '../domain/agent/account';
import type { HostReport } from '../domain/fleet/host';
import type { Health } from '../domain/health';
import type { FailingOrder } from '../domain/orders/order';
import type { PoolReport } from '../domain/pool/report';
import type { Budget } from '../domain/quota/budget';
import type { Pause } from '../domain/quota/hold';
import type { InboxItem, TaskRow } from '../domain/task/task';
import type { Build } from '../system/build';
import { described, type Operation } from './operation';
import type { LeaseRow } from './stacks';

export const statusOperations = {
  status: {
    description: 'Everything at a glance: the daemon, pools, leases, open tasks, capped accounts and the inbox.',
    agent: true,
    reads: true,
    despiteConfig: true,
    input: z.strictObject({}),
    output: z.object({
      running: z.literal(true),
      home: z.string(),
      host: z.string(),
      daemon: z.object({ pid: z.number(), started_at: z.string(), build: described<Build>('The build that it runs') }),
      temporal: z.object({ pid: z.number().optional(), address: z.string(), namespace: z.string() }),
      health: described<Health>('What is wrong with layby itself, and what it has restarted'),
      hosts: described<HostReport[]>('The hosts, on an external cluster').optional(),
      pools: described<PoolReport[]>('Each pool with its holders and the head of its line'),
      leases: described<LeaseRow[]>('Leases that have not been reaped'),
      tasks: described<TaskRow[]>('Tasks that have not finished'),
      finished_tasks: z.number(),
      to_review: z.number().describe('How many of them have not landed'),
      accounts: described<Account[]>('Accounts that are capped, or have a window with a reading'),
      pause: described<Pause | null>('The pause in force'),
      today: described<Pick<Budget, 'unit' | 'limit' | 'spent'>[]>("Each of the day's limits, and what is spent of it"),
      failing: described<FailingOrder[]>('Schedules and intakes that cannot add tasks'),
      inbox: described<InboxItem[]>('What needs a person'),
    }),
  },
  'status watch': {
    description: 'Send the status as progress, now and at each change, for as long as the caller stays.',
    internal: true,
    agent: true,
    waits: true,
    reads: true,
    despiteConfig: true,
    input: z.strictObject({}),
    output: z.never(),
  },
  health: {
    description: "The daemon's health, and whether the server answers just now.",
    internal: true,
    agent: true,
    reads: true,
    despiteConfig: true,
    input: z.strictObject({}),
    output: described<Health & { answers: boolean }>('The health'),
  },
} satisfies Record<string, Operation>;

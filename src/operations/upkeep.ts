import { z } from 'zod';
import { duration } from '../config/fields';
import type { UsageReport } from '../domain/task/usage-report';
import { described, id, type Operation } from './operation';

export const upkeepOperations = {
  report: {
    description: 'Tokens, cost, and time spent working, waiting and retrying, by task and by profile.',
    reads: true,
    input: z.strictObject({
      since: duration.optional().describe('Leave out tasks that finished longer ago than this'),
    }),
    output: z.object({
      tasks: described<UsageReport['tasks']>('Each task, oldest first; times are in `ms`'),
      profiles: described<UsageReport['profiles']>('Each profile'),
      total: described<UsageReport['total']>('All of them together'),
    }),
  },
  prune: {
    description:
      "Remove finished tasks' worktrees and run files. Branches stay, and so does any worktree with unsaved work.",
    input: z.strictObject({
      ids: z.array(id).max(1000).default([]).describe('Only these tasks'),
      older_than: duration.optional().describe('Only tasks that finished at least this long ago'),
      dry_run: z.boolean().default(false).describe('Say what would be removed, and remove nothing'),
    }),
    output: z.object({
      dry_run: z.boolean(),
      removed: z.array(z.object({ task_id: z.string(), worktree: z.string(), branch: z.string() })),
      kept: z.array(z.object({ task_id: z.string(), worktree: z.string(), reason: z.string() })),
      installs: z.number().describe('How many cached results of `install` went'),
    }),
  },
} satisfies Record<string, Operation>;

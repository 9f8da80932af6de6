import { z } from 'zod';
import { duration } from '../config/fields';
import type { UsageReport } from '../domain/task/usage-report';
import { described, id, type Operation, repo } from './operation';

const pruned = z.object({ task_id: z.string(), title: z.string().optional(), worktree: z.string() });

export const upkeepOperations = {
  report: {
    description: 'Tokens, cost, and time spent working, waiting and retrying, by task and by profile.',
    reads: true,
    input: z.strictObject({
      repo,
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
      "Remove finished tasks' worktrees and run files. Any worktree with unsaved work stays, and so do branches, unless `merged` is given.",
    input: z.strictObject({
      ids: z.array(id).max(1000).default([]).describe('Only these tasks'),
      older_than: duration.optional().describe('Only tasks that finished at least this long ago'),
      merged: z
        .boolean()
        .default(false)
        .describe('Also delete the branches that their base has, or that change nothing'),
      dry_run: z.boolean().default(false).describe('Say what would be removed, and remove nothing'),
    }),
    output: z.object({
      dry_run: z.boolean(),
      removed: z.array(pruned.extend({ branch: z.string(), bytes: z.number() })),
      branches: z.array(
        z.object({ task_id: z.string(), title: z.string(), branch: z.string(), why: z.enum(['merged', 'empty']) }),
      ),
      kept: z.array(
        pruned.extend({ reason: z.string(), branch: z.string().optional().describe('Set if only the branch stays') }),
      ),
      freed_bytes: z.number(),
      installs: z.number().describe('How many cached results of `install` went'),
    }),
  },
} satisfies Record<string, Operation>;

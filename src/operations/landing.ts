import { z } from 'zod';
import { duration } from '../config/fields';
import type { ReviewItem } from '../domain/landing/review';
import type { Task, TaskRow } from '../domain/task/task';
import { described, id, type Operation } from './operation';

const MOST_IDS = 500;

export const landingOperations = {
  review: {
    description:
      "Finished work that has not landed, in the caller's repository: each task's summary, diffstat, verdict, check and cost, and whether it merges cleanly.",
    agent: true,
    reads: true,
    input: z.strictObject({ all: z.boolean().default(false).describe('Of every repository') }),
    output: z.object({
      tasks: described<ReviewItem[]>('Oldest first'),
      landing: described<TaskRow[]>('The tasks that are on their way to land'),
    }),
  },
  land: {
    description:
      'Land finished tasks on their local base: combine them, run the check, and move the base to the commit that passed. It never pushes.',
    waits: true,
    input: z
      .strictObject({
        ids: z.array(id).max(MOST_IDS).default([]).describe('The tasks, in order'),
        all: z.boolean().default(false).describe("All that `review` lists for the caller's repository"),
        squash: z.boolean().default(false).describe('One commit for each task'),
        onto: z.string().min(1).max(255).optional().describe("A local branch, in place of the tasks' base"),
        wait: z.boolean().default(true).describe('Stay until each has landed or needs a person'),
        timeout: duration.optional(),
      })
      .refine(({ ids, all }) => all !== ids.length > 0, 'name the tasks to land, or give --all, but not both'),
    output: z.object({
      tasks: described<TaskRow[]>('Every task that was to land, as it is now'),
      landed: z.array(z.string()).describe('The ids of those that have landed'),
    }),
  },
  'task drop': {
    description: 'Close a finished task without landing it. Its branch stays.',
    input: z.strictObject({ id }),
    output: z.object({ task_id: z.string(), task: described<Task>('The task') }),
  },
} satisfies Record<string, Operation>;

import { z } from 'zod';
import type { Env } from '../domain/process';
import type { Task } from '../domain/task/task';
import { described, id, type Operation } from './operation';

const attached = z.object({
  task_id: z.string(),
  task: described<Task>('The task'),
  attachment: z.string().describe('The id for `task detach`'),
  path: z.string().describe('The worktree'),
});

export const attachOperations = {
  'task path': {
    description: "The folder of a task's worktree.",
    agent: true,
    reads: true,
    input: z.strictObject({ id }),
    output: z.object({ task_id: z.string(), path: z.string() }),
  },
  'task attach': {
    description:
      'Park a task so that the caller can work in its worktree. Nothing resumes it until `task detach`, or until the calling process ends.',
    input: z.strictObject({ id }),
    output: attached,
  },
  'task enter': {
    description:
      "`task attach` for a shell or the developer's conversation that is about to start in the process `pid`.",
    internal: true,
    waits: true,
    input: z.strictObject({ id, shell: z.boolean(), pid: z.int().positive() }),
    output: attached.extend({ argv: z.array(z.string()), env: described<Env>('Its whole environment') }),
  },
  'task detach': {
    description: 'End a `task attach`. The task stays parked, unless it is handed back.',
    despiteConfig: true,
    input: z.strictObject({
      id,
      attachment: z.string().max(200).describe('From `task attach`'),
      hand_back: z.boolean().default(false).describe('Have the agents go on from what the worktree now has'),
    }),
    output: z.object({ task_id: z.string(), task: described<Task>('The task'), handed_back: z.boolean() }),
  },
} satisfies Record<string, Operation>;

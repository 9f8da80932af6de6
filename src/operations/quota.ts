import { z } from 'zod';
import { duration } from '../config/fields';
import { moment, taskLimits, taskPriority } from '../config/quota';
import type { Pause } from '../domain/quota/hold';
import { described, id, type Operation } from './operation';
import { oneTask } from './tasks';

export const quotaOperations = {
  pause: {
    description: 'Start no agent or check on this host until `unpause`. Locks and stacks go on.',
    despiteConfig: true,
    input: z
      .strictObject({
        for: duration
          .refine((ms) => ms > 0, 'give at least 1s')
          .optional()
          .describe('End the pause after this long'),
        until: moment.optional().describe('End it at this time, such as 22:00'),
        now: z.boolean().default(false).describe('Also stop what is running, keeping its conversation'),
      })
      .refine((input) => input.for === undefined || input.until === undefined, 'give `for` or `until`, not both'),
    output: z.object({
      paused: z.literal(true),
      until: z.string().nullable(),
      pause: described<Pause>('The pause'),
      running: z.array(z.string()).describe('The tasks whose agent or script is still running'),
    }),
  },
  unpause: {
    description: 'End a pause.',
    despiteConfig: true,
    input: z.strictObject({}),
    output: z.object({ paused: z.literal(false), was_paused: z.boolean() }),
  },
  'task priority': {
    description: "Change a task's priority. A `spare` task runs only on quota that would otherwise expire.",
    input: z.strictObject({ id, priority: taskPriority }),
    output: oneTask,
  },
  'task budget': {
    description: "Set a task's limit on cost or tokens.",
    input: z
      .strictObject({ id, ...taskLimits })
      .refine((input) => (input.max_cost ?? input.max_tokens) !== undefined, 'give a limit on cost or on tokens'),
    output: oneTask,
  },
} satisfies Record<string, Operation>;

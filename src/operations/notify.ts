import { z } from 'zod';
import type { Operation } from './operation';

export const notifyOperations = {
  'notify test': {
    description: 'Send a notification on each channel that is on, and say how it went.',
    input: z.strictObject({}),
    output: z.object({ channels: z.array(z.object({ name: z.string(), error: z.string().optional() })) }),
  },
} satisfies Record<string, Operation>;

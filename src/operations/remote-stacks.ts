// Operations that one host calls on another to run a stack there.
import { z } from 'zod';
import { stackDefinition } from '../config/stack-definition';
import type { Env } from '../domain/process';
import { described, type Operation } from './operation';

const bundle = z.string().regex(/^[0-9a-f]{64}$/);
const lease = z.string().regex(/^[0-9a-f]{8}$/);

export const remoteStackOperations = {
  'stack receive': {
    description: "Take a piece of a stack's bundle.",
    internal: true,
    input: z.strictObject({ bundle, offset: z.int().min(0), bytes: z.base64() }),
    output: z.object({}),
  },
  'stack prepare': {
    description: 'Unpack a bundle for a lease that is about to come.',
    internal: true,
    input: z.strictObject({ id: lease, bundle, definition: stackDefinition }),
    output: z.object({ dir: z.string().optional().describe('Absent if the bundle has yet to be sent') }),
  },
  'stack reach': {
    description: "A lease's connection as another host can use it, and the end of its log.",
    internal: true,
    despiteConfig: true,
    input: z.strictObject({ id: lease }),
    output: z.object({ connection: described<Env | undefined>('Given while it is up'), log: z.string() }),
  },
} satisfies Record<string, Operation>;

import { z } from 'zod';
import { name } from '../config/fields';
import type { HostReport } from '../domain/fleet/host';
import { described, type Operation } from './operation';

const oneHost = z.object({ host: described<HostReport>('The host afterwards') });

export const hostOperations = {
  'host list': {
    description: 'Each machine of the fleet: whether it is heard from, and how full its pools are.',
    agent: true,
    reads: true,
    input: z.strictObject({}),
    output: z.object({ hosts: described<HostReport[]>('The hosts') }),
  },
  'host drain': {
    description: 'Give a host no new stacks or agent slots; what runs there goes on.',
    input: z.strictObject({
      name: name.optional().describe('This host by default'),
      undo: z.boolean().default(false).describe('Let it take work again'),
    }),
    output: oneHost,
  },
  'host forget': {
    description: 'Give up on a silent host: free its name and all that it holds, and cancel its work.',
    input: z.strictObject({ name }),
    output: oneHost,
  },
} satisfies Record<string, Operation>;

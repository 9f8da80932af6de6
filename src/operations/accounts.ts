import { z } from 'zod';
import type { Account } from '../domain/agent/account';
import { described, type Operation } from './operation';

export const accountOperations = {
  'account list': {
    description: 'Each agent login, with its profiles, its windows, its usage cap and how many tasks wait for it.',
    agent: true,
    reads: true,
    input: z.strictObject({}),
    output: z.object({ accounts: described<(Account & { profiles: string[] })[]>('The accounts') }),
  },
  'account clear': {
    description: "Lift an account's cap mark, so that its tasks try at once.",
    input: z.strictObject({ name: z.string().min(1).max(200).describe('An account, or a profile that uses it') }),
    output: z.object({ account: described<Account>('The account afterwards') }),
  },
} satisfies Record<string, Operation>;

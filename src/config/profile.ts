import { z } from 'zod';
import { RUNTIME_NAMES } from '../domain/agent/agent';
import { name, variableName, variables, word } from './fields';

const PERCENT = 'give a percentage from 1 to 100, without the sign';

export const profileSchema = z
  .strictObject({
    runtime: word(RUNTIME_NAMES),
    bin: z.string().min(1).optional(),
    args: z.array(z.string()).default([]),
    model: z.string().optional(),
    login_dir: z.string().min(1).optional(),
    account: name.optional(),
    fallback: name.optional(),
    pause_at: z.number(PERCENT).min(1, PERCENT).max(100, PERCENT).optional(),
    sandbox: z.boolean().default(true),
    /** False: a sandboxed developer's task runs its scripts unconfined. Profiles frozen earlier lack it. */
    confine_scripts: z.boolean().optional(),
    /** Further folders that a sandboxed developer may write. */
    writable: z.array(z.string().min(1)).default([]),
    /** Inherited API keys that the agent keeps, which layby would otherwise remove. */
    keep_keys: z.array(variableName).optional(),
    pay_per_use: z.boolean().default(false),
    env: variables.default({}),
  })
  .refine((profile) => profile.runtime !== 'command' || profile.bin, {
    path: ['bin'],
    message: 'the command runtime needs the program to run',
  });

/** How to run one kind of agent. Its `env` may hold secrets, so a profile never enters history. */
export type Profile = z.output<typeof profileSchema>;

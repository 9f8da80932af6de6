import { z } from 'zod';
import { RUNTIME_NAMES } from '../domain/agent/agent';
import { name, variableName, variables, word } from './fields';
import { everOpens, hours, pauseAt, timeOfDay } from './quota';

export const profileSchema = z
  .strictObject({
    runtime: word(RUNTIME_NAMES),
    bin: z.string().min(1).optional(),
    args: z.array(z.string()).default([]),
    model: z.string().optional(),
    login_dir: z.string().min(1).optional(),
    account: name.optional(),
    fallback: name.optional(),
    pause_at: pauseAt.optional(),
    hours: hours.optional(),
    fresh_at: timeOfDay.optional(),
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
  })
  .refine(({ hours, fresh_at }) => everOpens({ hours, freshAt: fresh_at }), {
    path: ['hours'],
    message: 'it never opens, since a five-hour window begun in these hours would still be open at fresh_at',
    when: ({ issues }) => issues.length === 0,
  });

/** How to run one kind of agent. Its `env` may hold secrets, so a profile never enters history. */
export type Profile = z.output<typeof profileSchema>;

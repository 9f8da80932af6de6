import { z } from 'zod';
import { PROVIDER_NAMES, type ProviderName } from '../domain/lease/lease';
import { count, name, variableName, variables, word } from './fields';

/** The keys that only one provider reads. */
const PROVIDER_OF_KEY: Record<string, ProviderName> = {
  up: 'command',
  down: 'command',
  file: 'compose',
  dir: 'supabase',
};

const path = z.string().min(1);

export const stackDefinition = z
  .strictObject({
    provider: word(PROVIDER_NAMES).default('command'),
    pool: name.default('stacks'),
    units: count(10_000).default(1),
    ports: z.array(variableName).max(64).default([]),
    env: variables.default({}),
    ready: z.string().optional(),
    up: z.string().optional(),
    down: z.string().optional(),
    file: z.union([path, z.array(path).min(1)]).optional(),
    dir: path.optional(),
    /** The files to copy to another host; by default all that git does not ignore. */
    files: z.array(path).optional(),
    /** It connects to the caller's machine, and so cannot run on another. */
    calls_back: z.boolean().optional(),
  })
  .superRefine((definition, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    for (const [key, value] of Object.entries(definition)) {
      const provider = PROVIDER_OF_KEY[key];
      if (value !== undefined && provider && provider !== definition.provider)
        refuse(key, `this is for \`provider: ${provider}\`, and the provider is ${definition.provider}`);
    }
    if (definition.provider === 'command' && !definition.up?.trim())
      refuse('up', 'give the command that starts the stack');
    const duplicate = definition.ports.find(
      (port, index, all) => all.indexOf(port) !== index || Object.hasOwn(definition.env, port),
    );
    if (duplicate) refuse('ports', `${duplicate} is set twice under \`ports\` and \`env\`; keep one`);
  });

export type StackDefinition = z.output<typeof stackDefinition>;

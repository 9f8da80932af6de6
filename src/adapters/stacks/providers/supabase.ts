import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { StackDefinition } from '../../../config/stack-definition';
import { LaybyError, messageOf } from '../../../domain/errors';
import type { Env } from '../../../domain/process';
import { stackCommandOutput } from '../docker';
import type { Provider, Stack } from '../provider';

const SERVICES = ['API', 'DB', 'DB_SHADOW', 'DB_POOLER', 'STUDIO', 'INBUCKET', 'LOCAL_SMTP', 'ANALYTICS'];

/** In the CLI's own order of preference. `supabase init` writes the second since version 3. */
export const SUPABASE_CONFIGS: string[] = ['json', 'jsonc', 'toml'].map((format) => `supabase/config.${format}`);

const configIn = (folder: string): string | undefined =>
  SUPABASE_CONFIGS.map((name) => join(folder, name)).find(existsSync);

/** The folder that holds `supabase/`. `dir` may name that folder or `supabase/` itself. */
function workdirOf({ dir = '.' }: StackDefinition, root: string): string {
  const named = resolve(root, dir);
  return !configIn(named) && basename(named) === 'supabase' ? dirname(named) : named;
}

/** The project's own copy of the CLI comes first, as it does for npm's scripts. */
function cliOf({ definition, lease }: Stack): string {
  const folders = [workdirOf(definition, lease.dir), lease.dir];
  return folders.map((folder) => join(folder, 'node_modules/.bin/supabase')).find(existsSync) ?? 'supabase';
}

const inProject = (stack: Stack, ...args: string[]): string[] => [
  cliOf(stack),
  ...args,
  '--workdir',
  workdirOf(stack.definition, stack.lease.dir),
];

const status = async (stack: Stack): Promise<Env> =>
  JSON.parse(await stackCommandOutput(stack, inProject(stack, 'status', '-o', 'json')));

/** The Supabase CLI. Variables override the project's id and ports, so its config file is never edited. */
export const supabase: Provider = {
  ports: [...SERVICES, 'EDGE_RUNTIME_INSPECTOR'].map((service) => `SUPABASE_${service}_PORT`),
  label: 'com.supabase.cli.project',

  files(definition, dir) {
    const workdir = workdirOf(definition, dir);
    const config = configIn(workdir);
    if (config) return [config];
    throw new LaybyError(
      'invalid',
      `There is no supabase/config.jsonc or config.toml in ${workdir}; run \`supabase init\`, or set \`dir\` in layby.yaml.`,
    );
  },

  up: async (stack) => inProject(stack, 'start'),
  down: async (stack) => [cliOf(stack), 'stop', '--project-id', stack.lease.project, '--no-backup'],

  status: (stack) =>
    status(stack).then(
      () => ({ running: ['supabase'] }),
      (error) => ({ running: [], starting: messageOf(error) }),
    ),

  async connection(stack) {
    const variables = Object.entries(await status(stack)).filter(([name]) => /^\w+_(URL|KEY)$/.test(name));
    return Object.fromEntries(variables.map(([name, value]) => [`SUPABASE_${name}`, String(value)]));
  },
};

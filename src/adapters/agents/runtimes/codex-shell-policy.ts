// codex filters the environment of an agent's commands by the user's `shell_environment_policy`. Without layby's own
// variables, `layby` would act as an operator there, and Compose would act on the user's project.
import { join } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../../domain/process';
import type { RunRequest } from '../runtime';
import { type ConfigLayers, readLayer } from '../settings/codex';

const policySchema = z.object({
  inherit: z.enum(['all', 'core', 'none']).default('all'),
  ignore_default_excludes: z.boolean().default(true),
  exclude: z.array(z.string()).default([]),
  include_only: z.array(z.string()).default([]),
  filters: z.record(z.string(), z.enum(['include', 'exclude'])).default({}),
  set: z.record(z.string(), z.string()).default({}),
});
type Policy = z.output<typeof policySchema>;

const CORE = ['PATH', 'SHELL', 'TMPDIR', 'TEMP', 'TMP', 'HOME', 'LANG', 'LC_ALL', 'LC_CTYPE', 'LOGNAME', 'USER'];
const DEFAULT_EXCLUDES = ['*KEY*', '*SECRET*', '*TOKEN*'];
// git refuses to run with only some of its numbered settings.
const OWN = [
  'LAYBY_*',
  'PATH',
  'COMPOSE_PROJECT_NAME',
  'SUPABASE_PROJECT_ID',
  'GIT_CONFIG_COUNT',
  'GIT_CONFIG_KEY_*',
  'GIT_CONFIG_VALUE_*',
];

function matches(name: string, patterns: string[]): boolean {
  const source = (pattern: string): string =>
    pattern
      .replace(/[^\w*?]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
  return patterns.some((pattern) => new RegExp(`^${source(pattern)}$`, 'i').test(name));
}

function allows(policy: Policy, name: string): boolean {
  const filters = (action: string): string[] =>
    Object.keys(policy.filters).filter((key) => policy.filters[key] === action);
  const excluded = [
    ...policy.exclude,
    ...filters('exclude'),
    ...(policy.ignore_default_excludes ? [] : DEFAULT_EXCLUDES),
  ];
  const included = [...policy.include_only, ...filters('include')];
  const inherited = policy.inherit === 'all' || (policy.inherit === 'core' && matches(name, CORE));
  const present = Object.hasOwn(policy.set, name) || (inherited && !matches(name, excluded));
  return present && (included.length === 0 || matches(name, included));
}

/**
 * A policy that passes what the user's does, and layby's own variables too; undefined if the user has none. It lists
 * names, which keeps values off the command line. A project's policy can only narrow the user's.
 */
export function shellPolicy(
  { role, cwd, profile, stackVariables = [] }: RunRequest,
  agentEnv: Env,
  layers: ConfigLayers,
): object | undefined {
  const env = { ...agentEnv, ...profile.env };
  const project = role === 'developer' ? readLayer(join(cwd, '.codex/config.toml')) : [];
  const policies = [...layers, ...project].flatMap(
    ({ config }) => policySchema.safeParse(config.shell_environment_policy).data ?? [],
  );
  if (policies.length === 0) return undefined;
  const names = [...Object.keys(env), ...policies.flatMap(({ set }) => Object.keys(set))];
  const allowed = names.filter((name) => policies.every((policy) => allows(policy, name)));
  const include_only = [...new Set([...OWN, ...stackVariables, ...Object.keys(profile.env), ...allowed])];
  return { inherit: 'all', ignore_default_excludes: true, exclude: [], include_only };
}

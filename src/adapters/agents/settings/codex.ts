// What layby needs to know of the user's codex config.

import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { Env } from '../../../domain/process';
import { readText } from '../../../system/files';
import type { Address } from '../gateway';
import { userHome } from '../login';
import type { LoginRequest, RunRequest } from '../runtime';
import { listBaseFiles } from './base-files';
import { type Instructions, instructionPaths, readBaseInstructions } from './instructions';

/** Access by path. A table's paths are relative to its own key, such as `:workspace_roots`. */
export type FileRules = Record<string, string | number | Record<string, string>>;

interface Config {
  model_provider?: string;
  model_providers?: Record<string, { base_url?: string; env_key?: string; requires_openai_auth?: boolean }>;
  openai_base_url?: string;
  mcp_servers?: Record<string, unknown>;
  default_permissions?: string;
  permissions?: Record<string, { extends?: string; filesystem?: FileRules }>;
  project_doc_fallback_filenames?: string[];
  shell_environment_policy?: unknown;
}

/** The config files that codex loads, the one that wins first. */
export type ConfigLayers = { file: string; config: Config }[];

export const codexHome = (env: Env): string => env.CODEX_HOME || join(userHome(env), '.codex');

/** `env` is the environment that the CLI gets. */
export function readConfig({ profile }: LoginRequest, env: Env): ConfigLayers {
  const named = /(?:^|\0)(?:-p\0?|--profile[\0=])([^\0]+)/.exec(profile.args.join('\0'))?.[1];
  const own = [...(named ? [`${named}.config.toml`] : []), 'config.toml'].map((name) => join(codexHome(env), name));
  return [...own, '/etc/codex/config.toml'].flatMap(readLayer);
}

export function readLayer(file: string): ConfigLayers {
  try {
    return [{ file, config: parse(readText(file) ?? '', { integersAsBigInt: 'asNeeded' }) as Config }];
  } catch {
    // codex refuses to start on such a file, and says why.
    return [];
  }
}

const lookUp = <T>(layers: ConfigLayers, get: (config: Config) => T | undefined): T | undefined =>
  layers.map(({ config }) => get(config)).find((value) => value !== undefined);

/** The API address to which codex would send its stored login. */
export function addressesWithoutKey({ env, profile }: LoginRequest, layers: ConfigLayers): Address[] {
  if (profile.env.CODEX_API_KEY || profile.env.OPENAI_API_KEY) return [];
  const provider = lookUp(layers, (config) => config.model_provider) ?? 'openai';
  const stored = layers.flatMap(({ file, config }) => {
    const { base_url, env_key, requires_openai_auth } = config.model_providers?.[provider] ?? {};
    if (provider === 'openai')
      return config.openai_base_url ? [{ name: 'openai_base_url', url: config.openai_base_url, file }] : [];
    // Any other provider has a key of its own, and codex stops if that is missing.
    return base_url && requires_openai_auth && !env_key
      ? [{ name: `model_providers.${provider}`, url: base_url, file }]
      : [];
  });
  if (stored.length > 0 || provider !== 'openai') return stored.slice(0, 1);
  return [{ name: 'OPENAI_BASE_URL', url: profile.env.OPENAI_BASE_URL ?? env.OPENAI_BASE_URL ?? '' }];
}

export const mcpServerNames = (layers: ConfigLayers): string[] =>
  layers.flatMap(({ config }) => Object.keys(config.mcp_servers ?? {}));

/** The file rules of the user's own permissions profile, and of those that it extends. */
export function userFileRules(layers: ConfigLayers): FileRules[] {
  const names = new Set([lookUp(layers, (config) => config.default_permissions) ?? '']);
  for (const name of names) names.add(lookUp(layers, (config) => config.permissions?.[name]?.extends) ?? name);
  return [...names].flatMap((name) => layers.map(({ config }) => config.permissions?.[name]?.filesystem ?? {}));
}

/** The base's `AGENTS.md`. codex itself loads the user's own. */
export async function codexInstructions(request: RunRequest, layers: ConfigLayers): Promise<Instructions> {
  const fallbacks = lookUp(layers, (config) => config.project_doc_fallback_filenames) ?? [];
  const names = ['AGENTS.override.md', 'AGENTS.md', ...fallbacks];
  return readBaseInstructions(request, await instructionPaths(request, await listBaseFiles(request), names));
}

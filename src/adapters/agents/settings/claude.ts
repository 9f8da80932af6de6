// claude loads a settings file whole or not at all, so a planner or reviewer loads none, and gets the safe parts here.

import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../../domain/process';
import { readText, unlessDamaged } from '../../../system/files';
import type { Address } from '../gateway';
import { userHome, userPath } from '../login';
import { parseEvent } from '../output/events';
import type { LoginRequest, RunRequest } from '../runtime';
import { hideExcept } from '../sandbox/hide-except';
import { realPathOf } from '../sandbox/real-path';
import { listBaseFiles, readBaseFile } from './base-files';
import { type Instructions, instructionPaths } from './instructions';

const optional = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const text = optional(z.string());
const texts = optional(z.array(z.string()));

// A value of the wrong type is dropped, or claude might ignore the whole file that layby writes, deny rules included.
const settingsSchema = z.object({
  permissions: optional(z.object({ deny: texts, ask: texts })),
  sandbox: optional(z.object({ filesystem: z.object({ denyRead: texts, allowRead: texts }) })),
  env: optional(z.record(z.string(), z.coerce.string())),
  model: text,
  modelOverrides: optional(z.record(z.string(), z.string())),
  effortLevel: optional(z.enum(['low', 'medium', 'high', 'xhigh'])),
  alwaysThinkingEnabled: optional(z.boolean()),
  apiKeyHelper: text,
  awsAuthRefresh: text,
  awsCredentialExport: text,
  gcpAuthRefresh: text,
  proxyAuthHelper: text,
  customHeadersHelper: text,
  // Without it, claude would delete the user's conversations after its default period.
  cleanupPeriodDays: optional(z.int().positive()),
});
type Settings = z.output<typeof settingsSchema>;

const ADDRESS = /^ANTHROPIC_(?:\w+_)?BASE_URL$/;
const KEYS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
const IMPORT = /(?<=^|\s)@([\w./~-]*\w)/g;
const CODE = /```.*?```|`[^`\n]*`/gs;
const DEEPEST_IMPORT = 5;

const readUserFile = (path: string): string | undefined => unlessDamaged(() => readText(path));

const resolvePath = (from: string, path: string, env: Env): string =>
  /^[~/]/.test(path) ? userPath(path, env) : join(from, path);

/** Like claude, this ignores a file that is not JSON. */
const parseSettings = (json = ''): Settings => settingsSchema.parse(parseEvent(json) ?? {});

/** `env` is the environment that the CLI gets. */
const configDir = (env: Env): string => env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
const settingsPath = (env: Env): string => join(configDir(env), 'settings.json');

/** The API addresses in effect, except those that the user has written down together with a key. */
export function addressesWithoutKey({ env: inherited, profile }: LoginRequest, env: Env): Address[] {
  const file = settingsPath(env);
  const { env: stored = {}, apiKeyHelper } = parseSettings(readUserFile(file));
  const hasKey = (source: Env): boolean => KEYS.some((key) => source[key]);
  return Object.entries({ ...inherited, ...profile.env, ...stored })
    .filter(([name]) => ADDRESS.test(name))
    .flatMap(([name, url]) => {
      if (name in stored) return hasKey(stored) || apiKeyHelper ? [] : [{ name, url, file }];
      return name in profile.env && hasKey(profile.env) ? [] : [{ name, url }];
    });
}

/** Nobody is there to ask, so `ask` denies too. A path with one leading slash starts at `root`, not at layby's file. */
const denyRules = ({ permissions }: Settings, root: string): string[] =>
  [...(permissions?.deny ?? []), ...(permissions?.ask ?? [])].map((rule) =>
    rule.replace(/^(Read|Edit)\(\/(?!\/)/, (_, tool) => `${tool}(/${root}/`),
  );

export interface ReadOnlySettings {
  /** The user's choice of model and login. */
  settings: object;
  deny: string[];
  /** Kept out of the settings, since it may hold keys and the run's folder outlasts the task. */
  env: Env;
}

export async function readOnlySettings(request: RunRequest, env: Env): Promise<ReadOnlySettings> {
  const user = parseSettings(readUserFile(settingsPath(env)));
  const project = [
    await readBaseFile(request, '.claude/settings.json'),
    readUserFile(join(request.repo, '.claude/settings.local.json')),
  ].flatMap((json) => denyRules(parseSettings(json), realPathOf(request.cwd)));
  const { permissions, sandbox, env: stored = {}, ...settings } = user;
  // These roles have no sandbox, so what the user's hides becomes a rule.
  const resolved = (paths: string[] = []): string[] => paths.map((path) => resolvePath(configDir(env), path, env));
  const open = [request.cwd, ...resolved(sandbox?.filesystem.allowRead)];
  const hidden = hideExcept(resolved(sandbox?.filesystem.denyRead), open).map((path) => `Read(/${path})`);
  return {
    // Memory is shared by a repository's worktrees, so the developer may have written it.
    settings: { ...settings, autoMemoryEnabled: false },
    deny: [...denyRules(user, configDir(env)), ...hidden, ...project],
    env: stored,
  };
}

/** Reads files, and those that they import with `@path`. */
async function withImports(
  paths: string[],
  read: (path: string) => Promise<string | undefined>,
  resolve: (from: string, path: string) => string | undefined,
): Promise<Instructions> {
  const found: Instructions = new Map();
  const depths = new Map(paths.map((path) => [path, 0]));
  for (const [path, depth] of depths) {
    const content = await read(path);
    if (!content?.trim()) continue;
    found.set(path, content);
    for (const [, name = ''] of depth < DEEPEST_IMPORT ? content.replace(CODE, '').matchAll(IMPORT) : []) {
      const imported = resolve(dirname(path), name);
      if (imported && !depths.has(imported)) depths.set(imported, depth + 1);
    }
  }
  return found;
}

/** The user's own `CLAUDE.md`, then the base's. */
export async function claudeInstructions(request: RunRequest, env: Env): Promise<Instructions> {
  const own = await withImports(
    [join(configDir(env), 'CLAUDE.md')],
    async (path) => readUserFile(path),
    (from, path) => resolvePath(from, path, env),
  );
  const files = await listBaseFiles(request);
  const paths = [
    ...(await instructionPaths(request, files, ['CLAUDE.md', 'AGENTS.md'])),
    ...files.filter((path) => /^\.claude\/(?:CLAUDE|rules\/.*)\.md$/.test(path)),
  ];
  const base = await withImports(
    paths,
    (path) => readBaseFile(request, path),
    (from, path) => (files.includes(join(from, path)) ? join(from, path) : undefined),
  );
  return new Map([...own, ...base]);
}

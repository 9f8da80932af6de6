import { delimiter, isAbsolute, join, relative, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { StackDefinition } from '../../config/stack-definition';
import type { Env } from '../../domain/process';
import { readText, unlessDamaged, unlessInaccessible } from '../../system/files';

/** A file in the checkout is named from its root, so that a worktree or another host uses its own copy. */
function fromRoot(root: string, file: string): string {
  const inside = relative(root, resolve(root, file));
  return isAbsolute(file) && inside.startsWith('../') ? file : inside;
}

/** A Compose stack that names no `file` has those of `COMPOSE_FILE`, which Compose reads from `env` or else `.env`. */
export function withComposeFile(definition: StackDefinition, root: string, env: Env): StackDefinition {
  if (definition.provider !== 'compose' || definition.file !== undefined) return definition;
  // `.env` is a common name for a virtualenv too.
  const dotenv = unlessDamaged(() => unlessInaccessible(() => readText(join(root, '.env')))) ?? '';
  const { COMPOSE_FILE: named, COMPOSE_PATH_SEPARATOR: separator } = { ...(parseEnv(dotenv) as Env), ...env };
  const files = named?.split(separator || delimiter).filter(Boolean) ?? [];
  return files.length > 0 ? { ...definition, file: files.map((file) => fromRoot(root, file)) } : definition;
}

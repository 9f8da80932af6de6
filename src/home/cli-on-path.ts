import { chmodSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Env } from '../domain/process';
import { shellQuote } from '../domain/text';
import { readText, unlessDamaged, writeAtomic } from '../system/files';
import { log } from '../system/log';
import { makeOwnFolder } from '../system/own-folder';
import { CLI_PATH, inHome, shortPathFolder } from '../system/paths';

/** A folder with a colon in its path cannot be listed in `PATH`. */
const folder = (): string => (inHome().includes(delimiter) ? shortPathFolder() : inHome('path'));

function writeScript(): void {
  const file = join(makeOwnFolder(folder()), 'layby');
  const script = `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(CLI_PATH)} "$@"\n`;
  if (unlessDamaged(() => readText(file)) !== script) writeAtomic(file, script);
  chmodSync(file, 0o700);
}

/** `env` with `layby` at the end of its `PATH`: agents are told to call it, and a user may run it from a checkout. */
export function withCliOnPath(env: Env): Env {
  writeScript();
  return { ...env, PATH: `${env.PATH ?? '/usr/bin:/bin'}:${folder()}` };
}

/** Points the `layby` of agents that are already running at this process's Node and build. */
export function refreshCliOnPath(): void {
  try {
    if (existsSync(folder())) writeScript();
  } catch (error) {
    log("could not renew the agents' `layby` command", error);
  }
}

import { chmodSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Env } from '../domain/process';
import { shellQuote } from '../domain/text';
import { readText, unlessDamaged, writeAtomic } from '../system/files';
import { log } from '../system/log';
import { makeOwnFolder } from '../system/own-folder';
import { CLI_PATH, inHome, PACKAGE_ROOT, shortPathFolder } from '../system/paths';

/** What a task's `git` hands its commands over to. */
export const TASK_GIT_COMMAND = 'layby-task-git';

/** A folder with a colon in its path cannot be listed in `PATH`. */
export const commandsFolder = (): string => (inHome().includes(delimiter) ? shortPathFolder() : inHome('path'));

/** Makes `file` a shell script with this body. */
export function writeCommand(file: string, body: string): void {
  const script = `#!/bin/sh\n${body}\n`;
  if (unlessDamaged(() => readText(file)) !== script) writeAtomic(file, script);
  chmodSync(file, 0o700);
}

function writeCommands(): void {
  const folder = makeOwnFolder(commandsFolder());
  const programs = { layby: CLI_PATH, [TASK_GIT_COMMAND]: join(PACKAGE_ROOT, 'dist/task-git.js') };
  for (const [name, program] of Object.entries(programs))
    writeCommand(join(folder, name), `exec ${shellQuote(process.execPath)} ${shellQuote(program)} "$@"`);
}

/** `env` with `layby` at the end of its `PATH`: agents are told to call it, and a user may run it from a checkout. */
export function withCliOnPath(env: Env): Env {
  writeCommands();
  return { ...env, PATH: `${env.PATH ?? '/usr/bin:/bin'}:${commandsFolder()}` };
}

/** Points the `layby` of agents that are already running at this process's Node and build. */
export function refreshCliOnPath(): void {
  try {
    if (existsSync(commandsFolder())) writeCommands();
  } catch (error) {
    log("could not renew the agents' `layby` command", error);
  }
}

import { basename, join } from 'node:path';
import { stringify } from 'yaml';
import { COMPOSE_FILES } from '../../adapters/stacks/providers/compose';
import { SUPABASE_CONFIGS } from '../../adapters/stacks/providers/supabase';
import { readText } from '../../system/files';
import { exec } from '../../system/processes/exec';
import { type Commands, commandsFor } from './toolchains';

export interface Found extends Commands {
  copy?: string[];
  stacks?: Record<string, object>;
}

/** Each key's comment, and the example that stands in when nothing was found. */
const SECTIONS: [key: keyof Found, comment: string, example: unknown][] = [
  ['copy', 'Ignored files that a worktree needs. They are never committed.', ['.env']],
  ['setup', 'Runs once in each worktree.', './scripts/install'],
  ['check', 'Runs after each developer round. A failure goes back to the developer.', './scripts/test'],
  [
    'stacks',
    'Services that each task can have a copy of: name one as `stack` under `task`.',
    { db: { provider: 'compose', file: 'compose.yaml' } },
  ],
];

async function ignoredEnvFiles(root: string): Promise<string[]> {
  const { stdout } = await exec(
    'git',
    ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'],
    { cwd: root },
  );
  return stdout.split('\0').filter((path) => !path.endsWith('/') && /^\.env(?:\.(?!.*prod).+)?$/.test(basename(path)));
}

function stacksIn(read: (name: string) => string | undefined): Record<string, object> {
  const file = COMPOSE_FILES.find((name) => read(name) !== undefined);
  const ports = [...((file && read(file)) ?? '').matchAll(/\$\{?([A-Z_]*PORT\w*)[^\s:]*(?::-\d+\})?:\d/g)].map(
    ([, name]) => name,
  );
  return {
    ...(file && { services: { provider: 'compose', file, ...(ports.length > 0 && { ports: [...new Set(ports)] }) } }),
    ...(SUPABASE_CONFIGS.some((name) => read(name) !== undefined) && { supabase: { provider: 'supabase' } }),
  };
}

/** Detects the files to copy, the commands and the stacks of the checkout at `root`. */
export async function inspect(root: string): Promise<Found> {
  const read = (name: string): string | undefined => readText(join(root, name));
  const copy = await ignoredEnvFiles(root);
  const stacks = stacksIn(read);
  return { ...(copy.length > 0 && { copy }), ...commandsFor(read), ...(Object.keys(stacks).length > 0 && { stacks }) };
}

/** A `layby.yaml` with what was found, and an example in comments for what was not. */
export function draft(found: Found): string {
  const commented = (value: object): string => stringify(value).replace(/^(?=.)/gm, '# ');
  const sections = SECTIONS.map(
    ([key, comment, example]) =>
      `# ${comment}\n${found[key] ? stringify({ [key]: found[key] }) : commented({ [key]: example })}`,
  );
  const task = commented({ task: { developer: 'claude', reviewer: 'codex', max_rounds: 3 } });
  return [...sections, `# Defaults for \`layby task add\`. The names are those of profiles.\n${task}`].join('\n');
}

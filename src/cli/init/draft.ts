import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Document, visit } from 'yaml';
import { gitPaths } from '../../adapters/git/git';
import type { Env } from '../../domain/process';
import { readText, unlessDamaged } from '../../system/files';
import { composeFilesOf, stacksIn } from './stacks';
import type { Commands, Project } from './toolchain';
import { commandsFor } from './toolchains';

export interface Found extends Omit<Commands, 'prefix'> {
  copy?: string[];
  stacks?: Record<string, object>;
}

/** Each key's comment, and the example that stands in when nothing was found. */
const SECTIONS: [key: keyof Found, comment: string, example: unknown][] = [
  ['copy', 'Ignored files that a worktree needs. They are never committed.', ['.env']],
  [
    'install',
    'Runs once for each content of the `key` files. Each worktree gets its own copy of `paths`.',
    { run: './scripts/fetch', key: ['deps.lock'], paths: ['deps'] },
  ],
  ['setup', 'Runs once in each worktree, after `install`.', './scripts/setup'],
  ['check', 'Runs after each developer round. A failure goes back to the developer.', './scripts/test'],
  [
    'stacks',
    'Services that each task can have a copy of: name one as `stack` under `task`.',
    { db: { provider: 'compose', ports: ['DB_PORT'] } },
  ],
];

const isEnvFile = (path: string): boolean => !path.endsWith('/') && /^\.env(?:\.(?!.*prod).+)?$/.test(basename(path));

/** Detects the files to copy, the commands and the stacks of the checkout at `root`. */
export async function inspect(root: string, env: Env): Promise<Found> {
  const list = (...flags: string[]): Promise<string[]> => gitPaths(root, env, 'ls-files', '-z', ...flags);
  const [tracked, added, ignored] = await Promise.all([
    list(),
    list('--others', '--exclude-standard'),
    list('--others', '--exclude-standard', '--ignored', '--directory'),
  ]);
  const project: Project = {
    files: [...tracked, ...added],
    read: (path) => unlessDamaged(() => readText(join(root, path))),
    has: (path) => existsSync(join(root, path)),
  };
  const commands = commandsFor(project);
  // A worktree has only what is tracked, and these are often each person's own.
  const [, override] = composeFilesOf(project);
  const copy = [
    ...ignored.filter((path) => isEnvFile(path) || path === '.npmrc' || commands.install?.key.includes(path)),
    ...(override && !tracked.includes(override) ? [override] : []),
  ];
  const stacks = stacksIn(project);
  return { ...(copy.length > 0 && { copy }), ...commands, ...(Object.keys(stacks).length > 0 && { stacks }) };
}

/** Each list and each command on one line. */
function toYaml(value: object): string {
  const document = new Document(value);
  visit(document, {
    Seq(_key, list): void {
      list.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A `layby.yaml` with what was found, and an example in comments for what was not. */
export function draft(found: Found): string {
  const commented = (value: object): string => toYaml(value).replace(/^(?=.)/gm, '# ');
  const sections = SECTIONS.map(
    ([key, comment, example]) =>
      `# ${comment}\n${found[key] ? toYaml({ [key]: found[key] }) : commented({ [key]: example })}`,
  );
  const task = commented({ task: { developer: 'claude', reviewer: 'codex', max_rounds: 3 } });
  return [...sections, `# Defaults for \`layby task add\`. The names are those of profiles.\n${task}`].join('\n');
}

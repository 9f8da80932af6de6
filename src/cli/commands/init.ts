import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { errorCode } from '../../system/files';
import { action } from '../action';
import { indent, next } from '../terminal';

function create(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: 'wx' });
  } catch (error) {
    if (errorCode(error) !== 'EEXIST')
      throw new LaybyError('invalid', `${path} cannot be written: ${messageOf(error)}`);
    throw new LaybyError('not_allowed', `${path} is already there, and was left as it is.`, {
      code: 'ALREADY_EXISTS',
      recovery: 'layby init --dry-run',
    });
  }
}

export function register(program: Command): void {
  action<{ dryRun?: boolean }>(
    program
      .command('init')
      .description('draft layby.yaml from what this repository holds')
      .option('--dry-run', 'print the draft and write nothing'),
    async (_args, { dryRun }) => {
      const { draft, inspect } = await import('../init/draft');
      const { rootOf } = await import('../../adapters/git/checkout');
      const root = await rootOf(process.cwd(), process.env as Env);
      const found = await inspect(root);
      const [path, text] = [join(root, 'layby.yaml'), draft(found)];
      const fields = { path, written: !dryRun, found, draft: text };
      if (dryRun) return { fields, text: () => text.trimEnd() };
      create(path, text);
      const gap = found.check
        ? ''
        : 'No test command was found: set `check`, or only the reviewer will judge the work.\n';
      return {
        fields,
        text: () => `Wrote ${path}:\n\n${indent(text)}\n${gap}${next('layby task add "Fix the failing test"')}`,
      };
    },
  );
}

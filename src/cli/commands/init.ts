import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { LaybyError, messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { errorCode } from '../../system/files';
import { action, type Reply } from '../action';
import type { TrialSettings } from '../init/verify';
import { indent, next, print } from '../terminal';
import { waitFor } from '../waiting';

const ADD_A_TASK = 'layby task add "Fix the failing test"';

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

async function verified(root: string, settings: TrialSettings, fields: object): Promise<Reply> {
  const { verify } = await import('../init/verify');
  const onStep = (text: string): void => print(text, 2);
  const steps = await waitFor(({ signal }) =>
    verify(root, process.env as Env, settings, { signal: signal as AbortSignal, onStep }),
  );
  const lines = [
    ...steps.map(({ step, ms }) => `\`${step}\` passed in a fresh worktree, in ${(ms / 1000).toFixed(1)} s.`),
    ...(settings.check && settings.stack ? [`\`check\` was not run, since it needs the stack ${settings.stack}.`] : []),
  ];
  return {
    fields: { ...fields, verified: steps },
    text: () => `${lines.join('\n') || 'There is no command to run.'}\n${next(ADD_A_TASK)}`,
  };
}

export function register(program: Command): void {
  action<{ dryRun?: boolean; verify?: boolean }>(
    program
      .command('init')
      .description('draft layby.yaml from what this repository holds')
      .option('--dry-run', 'print the draft and write nothing')
      .option('--verify', 'run the draft, or the layby.yaml that is there, in a fresh worktree'),
    async (_args, { dryRun, verify, json }) => {
      const { draft, inspect } = await import('../init/draft');
      const { rootOf } = await import('../../adapters/git/checkout');
      const root = await rootOf(process.cwd(), process.env as Env);
      const path = join(root, 'layby.yaml');
      if (verify && !dryRun && existsSync(path)) {
        const { readRepoConfig, repoSettingsOf } = await import('../../config/repo-config');
        const config = readRepoConfig(root);
        return verified(
          root,
          { ...repoSettingsOf(config), developer: config.task.developer },
          { path, written: false },
        );
      }

      const found = await inspect(root, process.env as Env);
      const text = draft(found);
      const fields = { path, written: !dryRun, found, draft: text };
      if (!dryRun) create(path, text);
      const gap = found.check
        ? ''
        : 'No test command was found: set `check`, or only the reviewer will judge the work.\n';
      const shown = dryRun ? text.trimEnd() : `Wrote ${path}:\n\n${indent(text)}\n${gap}`;
      const canRun = found.install || found.setup || found.check;
      if (!verify)
        return { fields, text: () => (dryRun ? shown : shown + next(canRun ? 'layby init --verify' : ADD_A_TASK)) };
      if (!json) print(shown);
      return verified(root, { copy: [], ...found }, fields);
    },
  );
}

import type { Command } from 'commander';
import { call } from '../../client/call';
import type { Output } from '../../operations';
import { action } from '../action';
import { renderUsage } from '../render/usage';
import { indent, paint } from '../terminal';
import { waitFor } from '../waiting';

function renderPruned({ dry_run, removed, kept, installs }: Output<'prune'>): string {
  const lines = [
    ...removed.map(
      ({ task_id }) => `${dry_run ? 'Would remove' : 'Removed'} the worktree and run files of ${task_id}.`,
    ),
    ...kept.map(
      ({ task_id, worktree, reason }) => `${paint('yellow', 'Kept')} ${task_id}, at ${worktree}\n${indent(reason)}`,
    ),
    ...(installs > 0 ? [`${dry_run ? 'Would remove' : 'Removed'} ${installs} of the cached installs.`] : []),
    ...(removed.length > 0 ? ['Branches stay, and a pruned task can still be reopened.'] : []),
  ];
  return lines.join('\n') || 'Nothing to prune.';
}

export function register(program: Command): void {
  action<{ since?: string }>(
    program
      .command('report')
      .description('show tokens, cost and time, by task and by profile')
      .option('--since <duration>', 'leave out tasks that finished longer ago'),
    async (_args, { since }) => {
      const fields = await call('report', { since });
      return { fields, text: () => (fields.tasks.length > 0 ? renderUsage(fields) : 'No tasks to report on.') };
    },
  );

  action<{ olderThan?: string; dryRun?: boolean }, [string[]]>(
    program
      .command('prune [ids...]')
      .description("remove finished tasks' worktrees and run files, but never unsaved work")
      .option('--older-than <duration>', 'only tasks that finished at least this long ago')
      .option('--dry-run', 'say what would be removed'),
    async ([ids], { olderThan, dryRun }) => {
      // Deleting many worktrees' dependencies can exceed the timeout of an ordinary call.
      const fields = await waitFor((callOptions) =>
        call('prune', { ids, older_than: olderThan, dry_run: dryRun }, callOptions),
      );
      return { fields, text: () => renderPruned(fields) };
    },
  );
}

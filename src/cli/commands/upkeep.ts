import type { Command } from 'commander';
import { call } from '../../client/call';
import { action } from '../action';
import { renderPruned } from '../render/prune';
import { renderUsage } from '../render/usage';
import type { RepoOption } from '../repo-option';
import { withRepo } from '../repo-option';
import { waitFor } from '../waiting';

export function register(program: Command): void {
  action<RepoOption & { since?: string }>(
    withRepo(program.command('report'))
      .description('show tokens, cost and time, by task and by profile')
      .option('--since <duration>', 'leave out tasks that finished longer ago'),
    async (_args, { repo, since }) => {
      const fields = await call('report', { repo, since });
      return { fields, text: () => (fields.tasks.length > 0 ? renderUsage(fields) : 'No tasks to report on.') };
    },
  );

  action<{ olderThan?: string; dryRun?: boolean; merged?: boolean }, [string[]]>(
    program
      .command('prune [ids...]')
      .description("remove finished tasks' worktrees and run files, but never unsaved work")
      .option('--older-than <duration>', 'only tasks that finished at least this long ago')
      .option('--merged', 'also delete their branches that are merged or empty')
      .option('--dry-run', 'say what would be removed'),
    async ([ids], { olderThan, dryRun, merged }) => {
      // Deleting many worktrees' dependencies can exceed the timeout of an ordinary call.
      const fields = await waitFor((callOptions) =>
        call('prune', { ids, older_than: olderThan, dry_run: dryRun, merged }, callOptions),
      );
      return { fields, text: () => renderPruned(fields) };
    },
  );
}

import type { Command } from 'commander';
import { call } from '../../client/call';
import { action, type Reply } from '../action';
import { landTasks } from '../land-tasks';
import { renderReview } from '../render/review';
import { isTerminal } from '../terminal';

async function review({
  all = false,
  squash,
  json,
}: {
  all?: boolean;
  squash?: boolean;
  json?: boolean;
}): Promise<Reply> {
  const fields = await call('review', { all });
  if (json || fields.tasks.length === 0 || !isTerminal(1) || !process.stdin.isTTY)
    return { fields, text: () => renderReview(fields, all) };
  const ids = await (await import('../review-walk')).walkThrough(fields.tasks, all);
  return ids.length > 0 ? landTasks({ ids, squash }) : { fields };
}

export function register(program: Command): void {
  action<{ all?: boolean; squash?: boolean }>(
    program
      .command('review')
      .description('go through finished work that has not landed')
      .option('--all', 'of every repository')
      .option('--squash', 'land what you choose as one commit for each task'),
    (_args, options) => review(options),
  );

  action<{ all?: boolean; squash?: boolean; onto?: string; wait: boolean; timeout?: string }, [string[]]>(
    program
      .command('land [ids...]')
      .description('check finished tasks together, and move their local base to the commit that passed')
      .option('--all', 'all the finished work of this repository')
      .option('--squash', 'one commit for each task')
      .option('--onto <branch>', "a local branch, in place of the tasks' base")
      .option('--no-wait', 'return once they are in line')
      .option('--timeout <duration>', 'how long to wait; the landing goes on'),
    ([ids], { all, squash, onto, wait, timeout, json }) => landTasks({ ids, all, squash, onto, wait, timeout }, json),
  );
}

// The commands with which a person steps into a task's work.

import type { Command } from 'commander';
import { call } from '../../client/call';
import { action } from '../action';
import { whenHeard } from '../render/notes';
import { nextFor } from '../render/tasks';

export function registerSteeringCommands(task: Command): void {
  action<{ now?: boolean }, [string, string]>(
    task
      .command('say <id> <text>')
      .description('correct an agent at work; it hears the note after its present command')
      .option('--now', 'end that command, and go on with the note at once'),
    async ([id, text], { now = false }) => {
      const fields = await call('task say', { id, text, now });
      return {
        fields,
        text: () => `Noted for ${fields.task_id}. ${whenHeard(fields.task, now)}\n${nextFor(fields.task)}`,
      };
    },
  );

  action<{ shell?: boolean }>(
    task
      .command('attach <id>')
      .description("park a task and open its developer's conversation, with its environment and stack")
      .option('--shell', 'open a shell in its worktree instead'),
    async ([id], { shell = false }) => (await import('../attach')).attachTerminal(id, shell),
  );

  action(task.command('path <id>').description("print the folder of a task's worktree"), async ([id]) => {
    const fields = await call('task path', { id });
    return { fields, text: () => fields.path };
  });
}

import type { Command } from 'commander';
import { call } from '../../client/call';
import { oneLine } from '../../domain/text';
import { action, integer } from '../action';
import { intakeText, renderIntake } from '../render/orders';
import { type TaskFlags, taskOptionsOf, withTaskOptions } from '../task-options';
import { next } from '../terminal';

interface AddOptions extends TaskFlags {
  label: string;
  tracker?: 'github' | 'linear';
  team?: string;
  maxOpen?: number;
}

export function register(program: Command): void {
  const intake = program.command('intake').description('turn labelled issues into tasks');

  action<AddOptions>(
    withTaskOptions(
      intake
        .command('add')
        .description('add a task in this repository for each issue to which a writer applies a label')
        .requiredOption('--label <label>', 'the label')
        .option('--tracker <name>', '`github` (the default) or `linear`')
        .option('--team <key>', "only this Linear team's issues")
        .option('--max-open <n>', 'how many of its tasks may be open at once (default: 3)', integer(1, 100)),
    ),
    async (_args, options) => {
      const { label, tracker, team, maxOpen } = options;
      const fields = await call('intake add', {
        label,
        tracker,
        team,
        max_open: maxOpen,
        ...(await taskOptionsOf(options)),
      });
      const added = `Added the intake ${fields.intake_id}: ${intakeText(fields.intake)} become tasks, ${fields.intake.max_open} at a time.`;
      return { fields, text: () => `${added}\n${next('layby intake list')}` };
    },
  );

  action(intake.command('list').description('show the intakes, and the issues that wait or do not count'), async () => {
    const fields = await call('intake list', {});
    const none = `No intakes.\n${next('layby intake add --label layby')}`;
    return { fields, text: () => fields.intakes.map(renderIntake).join('\n\n') || none };
  });

  action(
    intake.command('remove <label>').description('remove an intake, by its label or id; its tasks stay'),
    async ([id]) => {
      const fields = await call('intake remove', { id });
      return { fields, text: () => `Removed the intake of "${oneLine(fields.label)}".` };
    },
  );
}

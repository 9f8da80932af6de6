import { type Command, Option } from 'commander';
import { call } from '../../client/call';
import { action } from '../action';
import { describePause } from '../render/quota';
import { next } from '../terminal';

export function register(program: Command): void {
  action<{ for?: string; until?: string; now?: boolean }>(
    program
      .command('pause')
      .description('start no agent or check until `layby unpause`')
      .addOption(new Option('--for <duration>', 'end the pause after this long').conflicts('until'))
      .option('--until <time>', 'end it at this time, such as 22:00 or "tomorrow 9am"')
      .option('--now', 'also stop what is running, keeping its conversation'),
    async (_args, options) => {
      const fields = await call('pause', { for: options.for, until: options.until, now: options.now });
      const { running, pause } = fields;
      const rest = pause.now ? 'Still stopping' : 'Still running, unless you add --now';
      const lines = [
        describePause(pause),
        running.length > 0 && `${rest}: ${running.join(', ')}.`,
        next('layby unpause'),
      ];
      return { fields, text: () => lines.filter(Boolean).join('\n') };
    },
  );

  action(program.command('unpause').description('end a pause'), async () => {
    const fields = await call('unpause', {});
    return { fields, text: () => (fields.was_paused ? 'Agents and checks may start again.' : 'layby was not paused.') };
  });
}

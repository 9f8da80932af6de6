import type { Command } from 'commander';
import { call } from '../../client/call';
import { EXIT } from '../../domain/errors';
import { action } from '../action';
import { paint, table } from '../terminal';

export function register(program: Command): void {
  const notify = program.command('notify').description('try out the notification channels');

  action(notify.command('test').description('send a notification on each channel, and say how it went'), async () => {
    const fields = await call('notify test', {});
    const rows = fields.channels.map(({ name, error }) => [name, error ? paint('red', error) : 'sent']);
    const text = (): string => table(rows);
    if (!fields.channels.some(({ error }) => error)) return { fields, text };
    const failure = { outcome: 'error', code: 'NOT_DELIVERED', error: 'A channel did not take the notification.' };
    return { fields: { ...failure, ...fields }, text, exit: EXIT.invalid };
  });
}

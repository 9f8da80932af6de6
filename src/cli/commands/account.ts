import type { Command } from 'commander';
import { call } from '../../client/call';
import { action } from '../action';
import { accountRows } from '../render/accounts';
import { table } from '../terminal';

export function register(program: Command): void {
  const account = program.command('account').description('agent logins and their usage caps');

  action(account.command('list').description('show each account, its windows and its cap'), async () => {
    const fields = await call('account list', {});
    const rows = fields.accounts.flatMap((each) => accountRows(each, each.name, each.profiles.join(', ')));
    const none = 'No agent CLI is on PATH, and config.yaml has no profile.';
    return { fields, text: () => (rows.length > 0 ? table(rows, ['ACCOUNT', 'PROFILES', 'STATE', 'WINDOWS']) : none) };
  });

  action(
    account.command('clear <name>').description("lift an account's cap mark, so that its tasks try at once"),
    async ([name]) => {
      const fields = await call('account clear', { name });
      return { fields, text: () => `${fields.account.name} is open.` };
    },
  );
}

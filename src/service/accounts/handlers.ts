import { findAccount, listAccounts, updateAccount } from '../../engine/accounts/accounts';
import type { accountOperations } from '../../operations/accounts';
import type { Handlers } from '../context';

export const accountHandlers: Handlers<typeof accountOperations> = {
  'account list': async (_input, context) => ({ accounts: listAccounts(context) }),
  async 'account clear'({ name }, context) {
    const { account } = await updateAccount(context.engine, findAccount(context, name).name, { do: 'lift' });
    return { account };
  },
};

import { clearAccount, listAccounts } from '../../engine/accounts/accounts';
import type { accountOperations } from '../../operations/accounts';
import type { Handlers } from '../context';

export const accountHandlers: Handlers<typeof accountOperations> = {
  'account list': async (_input, context) => ({ accounts: listAccounts(context) }),
  'account clear': async ({ name }, context) => ({ account: await clearAccount(context, name) }),
};

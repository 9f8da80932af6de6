import { accountName, profilesFor } from '../../adapters/agents/profiles';
import { modelGate } from '../../domain/agent/model-gate';
import { clearAccount, listAccounts } from '../../engine/accounts/accounts';
import { refreshMeter } from '../../engine/quota/readings';
import type { accountOperations } from '../../operations/accounts';
import type { Context, Handlers } from '../context';

/** Asks each CLI that can be asked for its windows, as the caller would. */
async function refreshMeters({ engine, config, caller: { env, cwd }, inside }: Context): Promise<void> {
  const refreshes = [...(inside ? [] : profilesFor(config, env))].map(([name, profile]) => {
    const account = accountName(engine.host, name, profile);
    return refreshMeter(engine, {
      account,
      modelGate: modelGate(account, name, profile.model),
      name,
      profile,
      env,
      cwd,
    });
  });
  await Promise.all(refreshes);
}

export const accountHandlers: Handlers<typeof accountOperations> = {
  async 'account list'(_input, context) {
    await refreshMeters(context);
    return { accounts: listAccounts(context) };
  },
  'account clear': async ({ name }, context) => ({ account: await clearAccount(context, name) }),
};

import { accountName, profilesFor } from '../../adapters/agents/profiles';
import type { HomeConfig } from '../../config/home-config';
import type { GateAnswer } from '../../domain/agent/account';
import { type Account, accountOf, type GateCommand, openGate } from '../../domain/agent/account';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { workflowIdOf } from '../../domain/records';
import { Batcher } from '../../system/batcher';
import type { Engine } from '../engine';

const LARGEST_BATCH = 100;
const batchers = new Map<string, Batcher<GateCommand, GateAnswer[]>>();

/** Commands are batched, because every task that waits on a cap asks again when it is renewed. */
function batcherFor({ workflows, fleetQueue }: Engine, name: string): Batcher<GateCommand, GateAnswer[]> {
  const start = { input: () => openGate(name), taskQueue: fleetQueue };
  const send = (commands: GateCommand[]): Promise<GateAnswer[]> =>
    workflows.update('account', name, 'apply', commands, start);
  const batcher = batchers.get(name) ?? new Batcher(LARGEST_BATCH, send);
  batchers.set(name, batcher);
  return batcher;
}

/** Applies a command to an account's gate. The view shows the effect by the time this returns. */
export async function updateAccount(engine: Engine, name: string, command: GateCommand): Promise<GateAnswer> {
  const before = engine.view.get('account', name);
  // Skip the update: an open account has no waiters.
  if (command.do === 'withdraw' && before?.state === 'open') return { account: before, admitted: false };
  const { answer: answers, offset } = await batcherFor(engine, name).add([command]);
  const answer = answers[offset] as GateAnswer;
  const known = engine.view.get('account', name);
  if (known?.state !== answer.account.state || known.generation !== answer.account.generation) {
    await engine.loader.read(workflowIdOf('account', name));
  }
  return answer;
}

type ListedAccount = Account & { profiles: string[] };
type AccountContext = { engine: Engine; config: HomeConfig; caller: { env: Env } };

export function listAccounts({ engine, config, caller }: AccountContext): ListedAccount[] {
  const accounts = new Map(
    engine.view.list('account').map((account): [string, ListedAccount] => [account.name, { ...account, profiles: [] }]),
  );
  for (const [profileName, profile] of profilesFor(config, caller.env)) {
    const name = accountName(engine.host, profileName, profile);
    const account = accounts.get(name) ?? { ...accountOf(openGate(name), Date.now()), profiles: [] };
    account.profiles.push(profileName);
    accounts.set(name, account);
  }
  return [...accounts.values()];
}

/** Finds an account by its name or by the name of one of its profiles. */
export function findAccount(context: AccountContext, name: string): Account {
  const accounts = listAccounts(context);
  const found =
    accounts.find((account) => account.name === name) ?? accounts.find(({ profiles }) => profiles.includes(name));
  if (found) return found;
  throw new LaybyError('not_found', `There is no account or profile "${name}".`, { recovery: 'layby account list' });
}

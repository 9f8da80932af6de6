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
const outboxes = new Map<string, Batcher<GateCommand, GateAnswer[]>>();

/** When a cap is renewed, every task that waits on it asks again. */
function outboxOf({ workflows, fleetQueue }: Engine, name: string): Batcher<GateCommand, GateAnswer[]> {
  const start = { input: () => openGate(name), taskQueue: fleetQueue };
  const send = (commands: GateCommand[]): Promise<GateAnswer[]> =>
    workflows.update('account', name, 'apply', commands, start);
  const outbox = outboxes.get(name) ?? new Batcher(LARGEST_BATCH, send);
  outboxes.set(name, outbox);
  return outbox;
}

/** Has an account's gate apply a command. The view shows the effect by the time this returns. */
export async function updateAccount(engine: Engine, name: string, command: GateCommand): Promise<GateAnswer> {
  const before = engine.view.get('account', name);
  // A lift has let every waiter go, so the crowd that it woke need not queue up to leave.
  if (command.do === 'withdraw' && before?.state === 'open') return { account: before, admitted: false };
  const { answer: answers, offset } = await outboxOf(engine, name).add([command]);
  const answer = answers[offset] as GateAnswer;
  const known = engine.view.get('account', name);
  if (known?.state !== answer.account.state || known.generation !== answer.account.generation) {
    await engine.loader.read(workflowIdOf('account', name));
  }
  return answer;
}

type Listed = Account & { profiles: string[] };
type Asker = { engine: Engine; config: HomeConfig; caller: { env: Env } };

export function listAccounts({ engine, config, caller }: Asker): Listed[] {
  const accounts = new Map(
    engine.view.list('account').map((account): [string, Listed] => [account.name, { ...account, profiles: [] }]),
  );
  for (const [profileName, profile] of profilesFor(config, caller.env)) {
    const name = accountName(engine.host, profileName, profile);
    const account = accounts.get(name) ?? { ...accountOf(openGate(name), Date.now()), profiles: [] };
    account.profiles.push(profileName);
    accounts.set(name, account);
  }
  return [...accounts.values()];
}

/** The account that a user means by its own name or by one of its profiles'. */
export function findAccount(asker: Asker, name: string): Account {
  const accounts = listAccounts(asker);
  const found =
    accounts.find((account) => account.name === name) ?? accounts.find(({ profiles }) => profiles.includes(name));
  if (found) return found;
  throw new LaybyError('not_found', `There is no account or profile "${name}".`, { recovery: 'layby account list' });
}

import { accountName, profilesFor } from '../../adapters/agents/profiles';
import type { HomeConfig } from '../../config/home-config';
import type { GateAnswer } from '../../domain/agent/account';
import { type Account, accountOf, type GateCommand, openGate } from '../../domain/agent/account';
import { isModelGateOf, modelGate } from '../../domain/agent/model-gate';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { inForce } from '../../domain/quota/meter';
import { workflowIdOf } from '../../domain/records';
import { Batcher } from '../../system/batcher';
import type { Engine } from '../engine';
import type { View } from '../view/view';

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

/** Of the gates that a run must pass, the one whose cap ends last; the first if none is capped. */
export function decidingGate(view: View, gates: string[]): string {
  const resetOf = (gate: string): string => view.get('account', gate)?.cap?.until ?? '';
  return gates.reduce((chosen, gate) => (resetOf(gate) > resetOf(chosen) ? gate : chosen));
}

/** Without the readings of windows that have reset since. */
export function accountAsShown(account: Account): Account {
  const { usage, windows = [] } = account;
  const hasReset = usage?.until && Date.parse(usage.until) <= Date.now();
  return { ...account, usage: hasReset ? null : usage, windows: inForce(windows, Date.now()) };
}

type ListedAccount = Account & { profiles: string[] };
type AccountContext = { engine: Engine; config: HomeConfig; caller: { env: Env } };

export function listAccounts({ engine, config, caller }: AccountContext): ListedAccount[] {
  const accounts = new Map(
    engine.view
      .list('account')
      .map((account): [string, ListedAccount] => [account.name, { ...accountAsShown(account), profiles: [] }]),
  );
  for (const [profileName, profile] of profilesFor(config, caller.env)) {
    const name = accountName(engine.host, profileName, profile);
    const account = accounts.get(name) ?? { ...accountOf(openGate(name), Date.now()), profiles: [] };
    account.profiles.push(profileName);
    accounts.set(name, account);
    accounts.get(modelGate(name, profileName, profile.model))?.profiles.push(profileName);
  }
  return [...accounts.values()];
}

/** The gates that a name stands for: an account's and all its models', or the two that a profile's runs must pass. */
function gatesNamed(context: AccountContext, name: string): Account[] {
  const accounts = listAccounts(context);
  const found = accounts.some((account) => account.name === name)
    ? accounts.filter((gate) => gate.name === name || isModelGateOf(name, gate.name))
    : accounts.filter(({ profiles }) => profiles.includes(name));
  if (found.length > 0) return found.sort((a, b) => a.name.length - b.name.length);
  throw new LaybyError('not_found', `There is no account or profile "${name}".`, { recovery: 'layby account list' });
}

/** Finds an account by its name, or the gate that decides for a profile of that name. */
export function findAccount(context: AccountContext, name: string): Account {
  const gates = gatesNamed(context, name);
  const names = gates.map((gate) => gate.name);
  const wanted = names.includes(name) ? name : decidingGate(context.engine.view, names);
  return gates[names.indexOf(wanted)] as Account;
}

/** Lifts every cap that a name stands for, and returns the account. */
export async function clearAccount(context: AccountContext, name: string): Promise<Account> {
  const lifts = gatesNamed(context, name).map((gate) => updateAccount(context.engine, gate.name, { do: 'lift' }));
  return ((await Promise.all(lifts))[0] as GateAnswer).account;
}

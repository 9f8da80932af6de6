// Gets readings of an account's windows into its record.

import { loginEnv } from '../../adapters/agents/login';
import { requireBin } from '../../adapters/agents/profiles';
import { runtimes } from '../../adapters/agents/runtimes';
import type { Profile } from '../../config/profile';
import { coversOneModel } from '../../domain/agent/model-gate';
import type { Env } from '../../domain/process';
import type { Candidate } from '../../domain/quota/held-task';
import type { Situation } from '../../domain/quota/hold';
import { newsAmong, type Reading } from '../../domain/quota/meter';
import { workflowIdOf } from '../../domain/records';
import type { Task } from '../../domain/task/task';
import { iso, MINUTE } from '../../domain/time';
import { log } from '../../system/log';
import { updateAccount } from '../accounts/accounts';
import type { Engine } from '../engine';
import { taskEnv } from '../tasks/environment';
import { frozenProfile } from '../tasks/frozen-profiles';

type Gates = Pick<Candidate, 'account' | 'modelGate'>;

/** Stores those that are news. The view shows them by the time this returns. */
export async function storeReadings(engine: Engine, { account, modelGate }: Gates, readings: Reading[]): Promise<void> {
  for (const gate of [account, modelGate]) {
    const own = readings.filter(({ window }) => coversOneModel(window) === (gate === modelGate));
    const windows = newsAmong(own, engine.view.get('account', gate)?.windows ?? []);
    if (windows.length === 0) continue;
    await updateAccount(engine, gate, { do: 'read', windows });
    await engine.loader.read(workflowIdOf('account', gate));
  }
}

export const dependsOnMeter = ({ pauseAt, freshAt, spare }: Situation): boolean =>
  (pauseAt ?? freshAt ?? spare) !== undefined;

export interface MeterQuestion extends Gates {
  name: string;
  profile: Profile;
  /** The user's environment, and the folder that a relative `bin` starts from. */
  env: Env;
  cwd: string;
}

const asked = new Map<string, { at: number; answered: Promise<void> }>();

/** Asks a CLI that can be asked, unless its account was read or asked within `maxAgeMs`. A failure changes nothing. */
export function refreshMeter(engine: Engine, question: MeterQuestion, maxAgeMs = MINUTE): Promise<void> {
  const { account, name, profile, env, cwd } = question;
  const { askMeter, login } = runtimes[profile.runtime];
  const isRecent = (time: number): boolean => Math.abs(Date.now() - time) < maxAgeMs;
  const last = asked.get(account);
  if (last && isRecent(last.at)) return last.answered;
  const isFresh = engine.view.get('account', account)?.windows?.some(({ read_at }) => isRecent(Date.parse(read_at)));
  if (!askMeter || !login || isFresh) return Promise.resolve();

  async function ask(asker: NonNullable<typeof askMeter>, signedIn: Env): Promise<void> {
    const windows = await asker(requireBin(name, profile, env, cwd), signedIn);
    await storeReadings(
      engine,
      question,
      windows.map((window) => ({ ...window, read_at: iso() })),
    );
  }
  const answered = ask(askMeter, { ...loginEnv({ env, profile }, login), ...profile.env }).catch((error) =>
    log(`could not read the meter of ${account}`, error),
  );
  asked.set(account, { at: Date.now(), answered });
  return answered;
}

/** `refreshMeter` with a task's own copy of the profile, and its environment. */
export function refreshMeterFor(engine: Engine, task: Task, candidate: Candidate, maxAgeMs?: number): Promise<void> {
  const { profile: name, runtime = 'command' } = candidate;
  if (!runtimes[runtime].askMeter) return Promise.resolve();
  const question = { ...candidate, name, profile: frozenProfile(task, name), env: taskEnv(task.id), cwd: task.repo };
  return refreshMeter(engine, question, maxAgeMs);
}

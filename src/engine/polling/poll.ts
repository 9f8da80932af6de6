import { createHash } from 'node:crypto';
import { RepositoryPoll } from '../../adapters/github/poll';
import { LinearPoll } from '../../adapters/trackers/linear-poll';
import { lastValidConfig } from '../../config/home-config';
import { backoff } from '../../domain/backoff';
import { messageOf } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { type Fault, RemoteFault } from '../../domain/remote/fault';
import { nextPollPause, type PollResult, type PollSource, pollerId } from '../../domain/remote/poller';
import type { Readings } from '../../domain/remote/readings';
import { oneLine } from '../../domain/text';
import { SECOND } from '../../domain/time';
import { loadEnv } from '../../home/environments';
import { isDamage } from '../../system/files';
import type { Engine } from '../engine';
import { type Listener, listenersOf } from './listeners';

// Long enough for a new daemon to fill its view, and for a wait to be armed again.
const LINGER = 5 * SECOND;
const MAX_LOGINS_TRIED = 3;

export type KnownResults = Record<string, Pick<PollResult, 'seq' | 'digest'>>;
type PollOutcome = { readings: Readings } | { fault: Fault };

export interface PollChanges {
  watched: string[];
  changed: Record<string, PollResult>;
}

/** One source's polling schedule and cache. Kept in memory only: a new daemon just polls at once. */
class Pacer {
  due = 0;
  private requestDebt = 0;
  private consecutiveFaults = 0;
  private rateLimit?: Fault & { until: number };
  private workingEnv?: string;
  private readonly github = new RepositoryPoll();
  private readonly linear = new LinearPoll();

  constructor(private readonly source: PollSource) {}

  /** Reads every target, and sets the time of the next round. */
  async round(targets: string[], listeners: Listener[]): Promise<PollOutcome> {
    const { polling, limits } = lastValidConfig();
    const requests = (): number => this.github.requests + this.linear.requests;
    const before = requests();
    for (const poll of [this.github, this.linear]) poll.keepOnly(targets);
    const outcome = await this.read(targets, listeners);
    const { intervals, owed } = nextPollPause(this.requestDebt + requests() - before, targets.length);
    this.requestDebt = owed;
    this.consecutiveFaults = 'fault' in outcome ? this.consecutiveFaults + 1 : 0;
    const pause = Math.max(
      intervals * polling.interval,
      this.consecutiveFaults && backoff(limits, this.consecutiveFaults),
      SECOND / 4,
    );
    this.due = Math.max(Date.now() + pause, this.rateLimit?.until ?? 0);
    return outcome;
  }

  /** If one listener's login is refused, tries the next one's, so that a bad login does not block the others. */
  async read(targets: string[], listeners: Listener[]): Promise<PollOutcome> {
    if (this.rateLimit && this.rateLimit.until > Date.now()) return { fault: this.rateLimit };
    const names = [...new Set(listeners.toSorted((a, b) => b.afterSeq - a.afterSeq).map(({ env }) => env))];
    names.sort((a, b) => Number(b === this.workingEnv) - Number(a === this.workingEnv));
    let fault: Fault | undefined;
    for (const name of names.slice(0, MAX_LOGINS_TRIED)) {
      try {
        const readings = await this.readAs(loadEnv(name), targets);
        this.workingEnv = name;
        // The outage is over, so the other targets skip the rest of the back-off.
        if (this.consecutiveFaults > 0) this.due = 0;
        return { readings };
      } catch (error) {
        fault = error instanceof RemoteFault ? error.fault : { kind: 'outage', message: oneLine(messageOf(error)) };
        if (fault.kind === 'throttled' && fault.until) this.rateLimit = { ...fault, until: fault.until };
        if (fault.kind !== 'refused' && !isDamage(error)) break;
      }
    }
    return { fault: fault as Fault };
  }

  private readAs(env: Env, targets: string[]): Promise<Readings> {
    if (this.source.service === 'linear') return this.linear.read(env, targets);
    return this.github.read({ repository: this.source.repository, env }, targets, lastValidConfig().polling);
  }
}

/** A new listener needs a reading taken after it subscribed, even if nothing changed. */
const isNew = ({ target, afterSeq }: Listener, known: KnownResults): boolean => afterSeq > (known[target]?.seq ?? -1);
const targetsOf = (listeners: Listener[]): string[] => [...new Set(listeners.map(({ target }) => target))];

function changesIn(
  outcome: PollOutcome,
  served: Listener[],
  known: KnownResults,
  began: number,
): PollChanges['changed'] {
  const changed: PollChanges['changed'] = {};
  for (const listener of served) {
    const { target, afterSeq } = listener;
    const result = 'fault' in outcome ? { stale: outcome.fault } : { reading: outcome.readings[target] };
    // A message may hold a port or a request id that differs each time.
    const comparable = result.stale ? { ...result.stale, message: '' } : result.reading;
    const digest = createHash('sha256').update(JSON.stringify(comparable)).digest('base64url').slice(0, 12);
    if (digest === known[target]?.digest && !isNew(listener, known)) continue;
    const seq = Math.max(began, afterSeq + 1, (known[target]?.seq ?? 0) + 1, changed[target]?.seq ?? 0);
    changed[target] = { seq, digest, ...result };
  }
  return changed;
}

const pacers = new Map<string, Pacer>();

/** Polls until something changes. Returns undefined once no listener is left. */
export async function pollUntilChange(
  engine: Engine,
  source: PollSource,
  known: KnownResults,
  signal: AbortSignal,
): Promise<PollChanges | undefined> {
  const id = pollerId(engine.host, source);
  const pacer = pacers.get(id) ?? new Pacer(source);
  pacers.set(id, pacer);
  const listenersWhen = (ready: (all: Listener[]) => boolean, deadline: number): Promise<Listener[] | undefined> =>
    engine.view.until(['*'], () => [listenersOf(engine, id)].find(ready), { signal, deadline });

  for (;;) {
    await listenersWhen((all) => all.length === 0 || all.some((listener) => isNew(listener, known)), pacer.due);
    const all = await listenersWhen(({ length }) => length > 0, Date.now() + LINGER);
    if (!all) return undefined;
    const began = Date.now();
    const isDue = began >= pacer.due;
    const newTargets = targetsOf(all.filter((listener) => isNew(listener, known)));
    const served = isDue ? all : all.filter(({ target }) => newTargets.includes(target));
    if (served.length === 0) continue;
    const outcome = await (isDue ? pacer.round(targetsOf(all), all) : pacer.read(newTargets, all));
    const changed = changesIn(outcome, served, known, began);
    if (Object.keys(changed).length > 0) return { watched: targetsOf(all), changed };
  }
}

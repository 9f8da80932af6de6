import { statSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { z } from 'zod';
import { NEWER_LIMITS } from '../domain/task/budgets';
import type { Limits } from '../domain/task/limits';
import { DAY, HOUR } from '../domain/time';
import { inHome } from '../system/paths';
import { fleetSettings, temporalSettings } from './cluster';
import { count, duration, name, word } from './fields';
import { healthSettings } from './health';
import { profileSchema } from './profile';
import { dollars, tokens } from './quota';
import { readYamlFile } from './yaml-file';

const pool = z.strictObject({
  capacity: count(10_000).optional(),
  scope: word(['host', 'fleet']).default('host'),
});

const queue = z
  .strictObject({
    /** The waiting time that equals one level of priority. */
    ageing: duration.optional(),
    /** The same for tasks, which wait for days. */
    task_ageing: duration.optional(),
    /** How long a lock acquired without `--pid` lasts unless it is acquired again. */
    lock_max_age: duration.prefault('6h'),
  })
  .transform((given) => ({
    ...given,
    ageing: given.ageing ?? HOUR,
    task_ageing: given.task_ageing ?? given.ageing ?? 7 * DAY,
  }));

const waits = z.strictObject({
  /** How long an agent stays in a line for a lock or a stack before it yields. */
  yield_after: duration.prefault('1m'),
  /** How long a lock that was granted to a yielded agent is kept for it. */
  pick_up: duration.prefault('10m'),
  /** How long the free units that woke one capacity waiter do not count for the next. */
  capacity_grace: duration.prefault('1m'),
  /** How long a wait keeps a result that nobody has fetched. */
  keep_result: duration.optional(),
});

const limits = z.strictObject({
  developer: duration.prefault('60m'),
  reviewer: duration.prefault('30m'),
  setup: duration.prefault('30m'),
  check: duration.prefault('30m'),
  wait_budget: duration.prefault('8d'),
  unknown_reset: duration.prefault('30m'),
  backoff_first: duration.prefault('15s'),
  backoff_longest: duration.prefault('10m'),
  probe: duration.prefault('3m'),
  signing: duration.prefault('30s'),
  runs: count(10_000).default(NEWER_LIMITS.runs),
  yields: count(10_000).default(NEWER_LIMITS.yields),
  silence: duration.default(NEWER_LIMITS.silence),
  check_retries: count(10, 0).default(NEWER_LIMITS.check_retries),
  retries: count(100, 0).default(3),
  repairs: count(100, 0).default(3),
  ci_repairs: count(100, 0).default(3),
  ci_pending: duration.prefault('2h'),
  daily_cost: dollars.optional(),
  daily_tokens: tokens.optional(),
}) satisfies z.ZodType<Limits>;

const polling = z.strictObject({
  /** The pause for each request that a poll of GitHub or Linear made. */
  interval: duration.prefault('10s'),
  /** See `SettleTimes`. */
  ci_quiet: duration.prefault('30s'),
  ci_start: duration.prefault('2m'),
});

const notify = z.strictObject({
  desktop: z.boolean().default(true),
  command: z.string().min(1).optional(),
  webhook: z.url({ protocol: /^https?$/, error: 'give an http or https URL' }).optional(),
});

const history = z.strictObject({
  /** How often old records and their files are removed, and how long a run is kept once it has continued as new. */
  tidy_every: duration.refine((ms) => ms >= 1000 && ms <= DAY, 'give from 1s to 1d').prefault('10m'),
  /** How long an ended lease, wait, question or recorded run is kept. */
  keep_ended: duration.refine((ms) => ms >= 1000, 'give at least 1s').prefault('30d'),
});

const homeConfig = z
  .strictObject({
    host: name.optional(),
    keep_awake: z.boolean().default(true),
    notify: notify.prefault({}),
    pools: z.record(name, pool).default({}),
    queue: queue.prefault({}),
    waits: waits.prefault({}),
    limits: limits.prefault({}),
    polling: polling.prefault({}),
    history: history.prefault({}),
    health: healthSettings.prefault({}),
    profiles: z.record(name, profileSchema).default({}),
    temporal: temporalSettings.optional(),
    fleet: fleetSettings.prefault({}),
  })
  .superRefine(({ profiles }, context) => {
    for (const [key, { fallback }] of Object.entries(profiles)) {
      if (fallback === undefined || (fallback !== key && Object.hasOwn(profiles, fallback))) continue;
      const message = `"${fallback}" is not another profile in this file`;
      context.addIssue({ code: 'custom', path: ['profiles', key, 'fallback'], message });
    }
  });

export type HomeConfig = z.output<typeof homeConfig>;

let cached: { stamp: string; config: HomeConfig } | undefined;

const listeners: (() => void)[] = [];

/** Calls `listener` whenever a read finds that the file has changed. */
export const onConfigChange = (listener: () => void): void => void listeners.push(listener);

/** `config.yaml` as it is now; the same object until the file changes. Throws if it is malformed. */
export function readHomeConfig(): HomeConfig {
  const path = inHome('config.yaml');
  const stat = statSync(path, { bigint: true, throwIfNoEntry: false });
  const stamp = `${path} ${stat?.ino} ${stat?.ctimeNs} ${stat?.size}`;
  if (cached?.stamp !== stamp) {
    cached = { stamp, config: readYamlFile(path, homeConfig) };
    for (const listener of listeners) listener();
  }
  return cached.config;
}

/** For background work, which a half-edited file must not stop: the last valid settings. */
export function lastValidConfig(): HomeConfig {
  try {
    return readHomeConfig();
  } catch {
    return cached?.config ?? homeConfig.parse({});
  }
}

/** False while the file has been malformed ever since the daemon started, so that `lastValidConfig` gives defaults. */
export const hasReadConfig = (): boolean => cached !== undefined;

const GIGABYTES = totalmem() / 2 ** 30;

/** A pool's capacity: as configured, else sized from the machine for agents and stacks, else 1. */
export function capacityOf(config: HomeConfig, poolName: string): number {
  const configured = config.pools[poolName]?.capacity;
  if (configured !== undefined) return configured;
  if (poolName === 'agents') return Math.max(1, Math.min(availableParallelism(), Math.floor(GIGABYTES / 2), 8));
  if (poolName === 'stacks') return Math.max(1, Math.min(Math.floor(GIGABYTES / 8), 4));
  return 1;
}

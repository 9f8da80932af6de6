// Gathers what the rule needs to know of a task and a profile.

import { profileRules } from '../../adapters/agents/profiles';
import { capacityOf, type HomeConfig, hasReadConfig, lastValidConfig } from '../../config/home-config';
import { startOfDay, type Zone } from '../../domain/quota/clock';
import type { Candidate } from '../../domain/quota/held-task';
import type { Situation } from '../../domain/quota/hold';
import { AGENTS } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { currentPause } from '../../home/pause';
import { machineZone } from '../../system/zone';
import { decidingGate } from '../accounts/accounts';
import type { Engine } from '../engine';
import { type Books, dailyBudgets, familyBudgets } from './spend';

export type Viewer = Pick<Engine, 'view' | 'host'>;

interface Surroundings {
  config: HomeConfig;
  zone: Zone;
  dayBegan: number;
}

let present: Surroundings | undefined;

/** Read once for each synchronous stretch of work, which may look at thousands of tasks. */
function surroundings(): Surroundings {
  if (present) return present;
  const zone = machineZone();
  present = { config: lastValidConfig(), zone, dayBegan: startOfDay(Date.now(), zone) };
  queueMicrotask(() => {
    present = undefined;
  });
  return present;
}

export function booksOf({ view, host }: Viewer): Books {
  const { config, dayBegan } = surroundings();
  return { view, host, dayBegan, limits: config.limits, slots: capacityOf(config, AGENTS) };
}

/** A profile's rules come from config.yaml as it is now, so that a change reaches the tasks that already wait. */
export function situationOf(viewer: Viewer, task: Task, candidate: Candidate): Situation {
  const { view } = viewer;
  const { config, zone } = surroundings();
  const { profile, runtime = 'command', account, modelGate } = candidate;
  const configured = Object.hasOwn(config.profiles, profile) ? config.profiles[profile] : undefined;
  const { hours, freshAt, pauseAt } = configured ? profileRules(configured) : candidate;
  const [gates, books] = [[account, modelGate], booksOf(viewer)];
  // A typo in config.yaml must not lift the day's limits.
  if (!hasReadConfig())
    books.limits = { ...books.limits, daily_cost: candidate.daily_cost, daily_tokens: candidate.daily_tokens };
  return {
    zone,
    profile,
    runtime,
    hours,
    freshAt,
    pauseAt,
    pause: currentPause(),
    at: task.at && task.usage.runs === 0 ? Date.parse(task.at) : undefined,
    spare: task.priority !== 'spare' ? undefined : task.last_stop === 'held' ? 'resting' : 'eager',
    readings: gates.flatMap((gate) => view.get('account', gate)?.windows ?? []),
    cap: view.get('account', decidingGate(view, gates))?.cap,
    budgets: [...familyBudgets(books, task), ...dailyBudgets(books, task.id)],
  };
}

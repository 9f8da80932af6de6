import type { Engine } from '../engine/engine';
import { accountActivities } from './accounts';
import { runAttempt } from './attempts';
import { deliveryActivities } from './delivery';
import { installActivities } from './installs';
import { landingActivities } from './landing';
import { leaseActivities } from './leases';
import { pollingActivities } from './polling';
import { poolActivities } from './pools';
import { recordedRunActivities } from './recorded-runs';
import { taskActivities } from './tasks';
import { waitActivities } from './waits';

// The return type is inferred: it is the table that workflows are checked against.
const activityTable = (engine: Engine) => ({
  ...poolActivities(engine),
  ...accountActivities(engine),
  ...taskActivities(engine),
  ...installActivities(engine),
  ...waitActivities(engine),
  ...recordedRunActivities,
  ...deliveryActivities,
  ...landingActivities(engine),
  ...pollingActivities(engine),
  ...leaseActivities(engine),
});

export type Activities = ReturnType<typeof activityTable>;

type Activity = (...args: unknown[]) => Promise<unknown>;

export function createActivities(engine: Engine): Record<string, Activity> {
  // Wait for the view to load: until then, a capped account would look open and a lease's ports free.
  const wrap =
    (activity: Activity): Activity =>
    (...args) =>
      runAttempt(() => engine.loader.loaded.then(() => activity(...args)));
  return Object.fromEntries(Object.entries(activityTable(engine)).map(([name, run]) => [name, wrap(run as Activity)]));
}

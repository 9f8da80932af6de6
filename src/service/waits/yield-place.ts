// When an agent yields, its place in line passes to its task as a wait, and back when the agent asks again.
import { iso } from '../../domain/time';
import type { ResolvedCondition } from '../../domain/wait/wait';
import { withUniqueId } from '../../engine/temporal/own-id';
import type { PlaceArgs } from '../../engine/waits/conditions/place';
import type { Context } from '../context';
import { ownerOf } from '../owner';
import { waitForHolds } from './await';
import { newWait, startCursorOf, storeWait, waitRequest } from './build';
import { cancelWait } from './cancel';
import { mayYield, yieldOnWait } from './yield';

/** The key of these waits. No `layby wait` has this key, so none can resume them. */
const LINE_WAIT_KEY = 'line';

/** Ends the agent's call, and has its task wait for `condition` until `deadline`. */
export async function yieldUntil(
  context: Context,
  condition: ResolvedCondition,
  deadline: number,
  fields: object,
): Promise<never> {
  const { engine, caller } = context;
  const wait = await withUniqueId(engine.view, waitRequest(context), async (id) => {
    const wait = newWait(context, {
      id,
      owner: ownerOf(caller),
      key: LINE_WAIT_KEY,
      conditions: [condition],
      yields: true,
      since: await startCursorOf(context, undefined),
      deadline: iso(deadline),
    });
    await storeWait(context, wait);
    return waitForHolds(context, id);
  });
  return yieldOnWait(context, wait, fields);
}

/** Cancels the task's waits on conditions that match `taken`, because the agent has asked for them again. */
export async function dropYields(context: Context, taken: (condition: ResolvedCondition) => boolean): Promise<void> {
  if (!mayYield(context)) return;
  for (const { value: wait, open } of context.engine.view.entries('wait')) {
    if (open && wait.key === LINE_WAIT_KEY && wait.task === context.inside?.task && wait.conditions.some(taken))
      await cancelWait(context, wait, 'its agent took the place up again');
  }
}

export const dropTakenPlaces = (context: Context, pool: string): Promise<void> =>
  dropYields(context, ({ args }) => {
    const place = args as Partial<PlaceArgs>;
    return place.pool === pool && !context.engine.pools.line(pool).get(place.ticket ?? '')?.unattended;
  });

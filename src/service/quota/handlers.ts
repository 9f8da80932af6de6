import { LaybyError } from '../../domain/errors';
import { FLEET, poolScopeOf } from '../../domain/pool/messages';
import { AGENTS } from '../../domain/task/state';
import { iso, SECOND } from '../../domain/time';
import { setPause } from '../../engine/quota/pause';
import { currentPause } from '../../home/pause';
import type { quotaOperations } from '../../operations/quota';
import type { Context, Handlers } from '../context';
import { adjustLimits, sendTaskRequest } from '../tasks/handlers';
import { momentOf } from './moment';

/** How long `pause --now` waits to see the runs end. */
const STOP_TIMEOUT_MS = 15 * SECOND;

const runningTasks = ({ engine: { view, host } }: Context): string[] =>
  view.entries('task').flatMap(({ id, open, value }) => (open && value.host === host && value.running ? id : []));

export const quotaHandlers: Handlers<typeof quotaOperations> = {
  async pause(input, context) {
    const { engine, caller, sender, signal } = context;
    if (poolScopeOf(engine.pools.idOf(AGENTS)) === FLEET) {
      const message = 'A pause holds one host, but the pool of agent slots is fleet-wide.';
      throw new LaybyError('not_allowed', message, { recovery: `layby host drain ${engine.host}` });
    }
    const end = input.for === undefined ? null : iso(caller.startedAt + input.for);
    const until = input.until === undefined ? end : momentOf(input.until, caller);
    const pause = { since: currentPause()?.since ?? iso(), until, by: sender.by, now: input.now };
    await setPause(engine, pause);
    const stopped = (): true | undefined => runningTasks(context).length === 0 || undefined;
    if (input.now) await engine.view.until(['task'], stopped, { signal, deadline: Date.now() + STOP_TIMEOUT_MS });
    return { paused: true, until, pause, running: runningTasks(context) };
  },

  async unpause(_input, { engine }) {
    const was_paused = currentPause() !== undefined;
    await setPause(engine, undefined);
    return { paused: false, was_paused };
  },

  'task priority': (input, context) => sendTaskRequest('adjust', input, context),
  'task budget': adjustLimits,
};

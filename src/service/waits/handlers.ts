import { LaybyError } from '../../domain/errors';
import type { Wait, WaitRow } from '../../domain/wait/wait';
import { deliveredWaits, hasWaiter } from '../../engine/waits/waiters';
import type { waitOperations } from '../../operations/waits';
import type { Handlers } from '../context';
import { serializeByRequest } from './build';
import { cancelWait } from './cancel';
import { openWait } from './open';

function rowOf(wait: Wait, self: string): WaitRow {
  const { id, host, owner, task, created_at, deadline, heartbeat, short_timeout_reason } = wait;
  return {
    id,
    host,
    owner,
    task,
    created_at,
    deadline,
    heartbeat,
    short_timeout_reason,
    conditions: wait.conditions.map(({ text }) => text),
    mode: wait.all ? 'all' : 'any',
    state: wait.ending?.state ?? 'waiting',
    // Only the wait's own host knows whether its waiter has disconnected.
    attended: host !== self || hasWaiter(wait),
  };
}

export const waitHandlers: Handlers<typeof waitOperations> = {
  wait: openWait,

  async 'wait list'({ owner }, { engine }) {
    const waits = engine.view
      .entries('wait')
      .filter(
        ({ id, open, value }) => open && !deliveredWaits.has(id) && (owner === undefined || value.owner === owner),
      )
      .map(({ value }) => rowOf(value, engine.host));
    return { waits: waits.sort((a, b) => (a.created_at < b.created_at ? -1 : 1)), total: waits.length };
  },

  async 'wait cancel'({ id }, context) {
    const { value: wait, open } = context.engine.view.find('wait', id);
    const { inside, sender } = context;
    if (inside && wait.task !== inside.task)
      throw new LaybyError('not_allowed', `The wait ${wait.id} does not belong to this task.`);
    if (wait.ending?.state !== 'cancelled' && (!open || deliveredWaits.has(wait.id)))
      throw new LaybyError('not_allowed', `The wait ${wait.id} has already ended.`, { code: 'FINISHED' });
    await cancelWait(context, wait, `${sender.by} asked for that`);
    return { wait_id: wait.id };
  },

  async 'wait leave'({ request }, context) {
    const wait = await serializeByRequest(request, async () =>
      context.engine.view.list('wait').find(({ requests }) => requests.includes(request)),
    );
    if (wait) await cancelWait(context, wait, 'its waiter was interrupted');
    return {};
  },
};

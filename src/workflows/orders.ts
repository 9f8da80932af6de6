// A schedule or an intake. Its workflow only keeps the record; the daemon acts on that (src/service/orders).
import { defineSearchAttributeKey } from '@temporalio/common';
import { allHandlersFinished, condition, getExternalWorkflowHandle, workflowInfo } from '@temporalio/workflow';
import { FIRING_SIGNAL, type Intake, type OrderRequests, type Schedule, takeFiring } from '../domain/orders/order';
import { workflowIdOf } from '../domain/records';
import type { RequestVerdict } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { onCancelRequest } from './common/cancellation';
import { Publisher, showInUi } from './common/publisher';
import { acceptRequests } from './common/requests';
import { historyIsLong, onSignal } from './common/signals';

interface OrderState {
  order: Schedule | Intake;
  verdicts: RequestVerdict[];
}

export async function orderWorkflow(state: OrderState | undefined): Promise<void> {
  if (!state) return;
  const { order, verdicts } = state;
  let removed = false;
  const publisher = new Publisher<OrderState['order']>(
    () => order,
    ({ host, problem }) => ({
      host,
      summary: 'cron' in order ? order.name : order.label,
      status: removed ? 'removed' : problem ? 'failing' : 'active',
    }),
  );
  const cancel = (): undefined => {
    removed = true;
  };
  onCancelRequest(cancel);
  acceptRequests<OrderRequests>(verdicts, {
    cancel,
    note({ fields, settles }): undefined {
      setFields(order, fields);
      if ('due' in order && order.due === settles) order.due = null;
      publisher.publish();
    },
  });
  onSignal<number>(FIRING_SIGNAL, (scheduledAt) => {
    if ('due' in order) takeFiring(order, scheduledAt, Date.now());
    publisher.publish();
  });

  publisher.publish();
  await condition(() => (removed || historyIsLong()) && allHandlersFinished());
  if (!removed) return publisher.continueAsNew(state);
  order.problem = null;
  publisher.publishEnd();
}

/** What Temporal's Schedule starts. It tells the schedule's workflow, and ends. */
export async function firingWorkflow(id: string | undefined): Promise<void> {
  if (!id) return;
  const { typedSearchAttributes, startTime } = workflowInfo();
  const scheduledAt = typedSearchAttributes.get(defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME'));
  // The janitor deletes only workflows that have a status.
  showInUi({ summary: 'a firing', status: 'fired' });
  await getExternalWorkflowHandle(workflowIdOf('schedule', id)).signal(
    FIRING_SIGNAL,
    (scheduledAt ?? startTime).getTime(),
  );
}

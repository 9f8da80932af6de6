import { workflowIdOf } from '../../domain/records';
import { WAIT, type Wait } from '../../domain/wait/wait';
import { requireLive } from '../../engine/fleet/hosts';
import type { Context } from '../context';
import { mayYield, unyield } from './yield';

/** Ends a wait, or drops a result that nobody has fetched. What it held is free by the time this returns. */
export async function cancelWait(context: Context, { id, task, host }: Wait, why: string): Promise<void> {
  const { engine, signal, inside } = context;
  const workflowId = workflowIdOf('wait', id);
  requireLive(engine, host);
  if (mayYield(context) && task === inside?.task) await unyield(context, id);
  await engine.workflows.signalIfOpen(workflowId, WAIT.cancelled, why);
  await engine.view.until([workflowId], () => !engine.view.entry('wait', id)?.open || undefined, { signal });
}

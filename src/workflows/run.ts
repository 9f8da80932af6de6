import { condition } from '@temporalio/workflow';
import type { Run, RunRequests } from '../domain/recorded-run';
import { TEMPORAL_OPERATOR } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { iso } from '../domain/time';
import { failureOf, longActivity, shortActivity } from './common/activities';
import { onCancelRequest } from './common/cancellation';
import { Publisher } from './common/publisher';
import { acceptRequests } from './common/requests';
import { handlersFinished } from './common/signals';

type Result = Pick<Run, 'state' | 'exit_code' | 'reason'>;

const lost = (reason: string): Result => ({ state: 'lost', exit_code: null, reason });

async function execute({ id, relay }: Run, launched: () => void): Promise<Result> {
  try {
    if (!relay) await shortActivity('launch').launchRecorded(id);
  } catch (error) {
    return lost(`it could not start: ${failureOf(error).message}`);
  } finally {
    launched();
  }
  const ending = await longActivity('watch').watchRecorded(id, relay).catch(failureOf);
  if ('message' in ending) return lost(`it could not be followed: ${ending.message}`);
  if (ending.ended !== 'exited') return lost('its runner vanished without an exit status');
  return { state: ending.code === 0 ? 'passed' : 'failed', exit_code: ending.code };
}

/**
 * One recorded run. The workflow is stored before the command starts, so no command runs without a record.
 * With `closedBy`, it is started only to end the command.
 */
export async function runWorkflow(input: (Run & { closedBy?: string }) | undefined): Promise<void> {
  if (!input) return;
  const { closedBy, ...record } = input;
  const publisher = new Publisher<Run>(
    () => record,
    ({ kind, state, host }) => ({ summary: `${kind}: ${state}`, status: state, host }),
  );
  let launched = closedBy !== undefined;
  let cancelled: Result | undefined;
  async function endCommand(by: string): Promise<Result> {
    cancelled ??= { state: 'cancelled', exit_code: null, reason: `${by} cancelled it` };
    if (record.state === 'running') await shortActivity('end the command').endRecorded(record.id, record.relay);
    return cancelled;
  }
  async function cancel({ by }: { by: string }): Promise<undefined> {
    await condition(() => launched);
    await endCommand(by);
    await condition(() => record.state !== 'running');
  }
  acceptRequests<RunRequests>([], { cancel });
  onCancelRequest(() => void cancel({ by: TEMPORAL_OPERATOR }).catch(() => {}));

  const result = closedBy
    ? await endCommand(closedBy)
    : await execute(record, () => {
        launched = true;
      });
  setFields(record, { ...(cancelled ?? result), ended_at: iso() });
  publisher.publish();
  await handlersFinished();
}

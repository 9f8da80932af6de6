import { call } from '../client/call';
import type { OperationName } from '../operations';

/** The ids that an interrupted call had in its input or received in its progress. */
export interface InterruptedCall {
  request: string;
  name?: string;
  lease_id?: string;
  turn?: string;
  run_id?: string;
}

const ifRunning = { start: false };

/** After Ctrl-C, cancels what a call of `operation` has started in the daemon. */
export async function giveUp(operation: OperationName, begun: InterruptedCall): Promise<unknown> {
  const { request, name = '', lease_id, turn, run_id } = begun;
  switch (operation) {
    case 'lock acquire':
      return call('lock leave', { name, ticket: request }, ifRunning);
    case 'stack up':
      return call('stack withdraw', { ticket: request, id: lease_id, turn }, ifRunning);
    case 'wait':
      return call('wait leave', { request }, ifRunning);
    case 'run':
    case 'test':
      return run_id && call('run cancel', { id: run_id }, ifRunning);
    default:
      return undefined;
  }
}

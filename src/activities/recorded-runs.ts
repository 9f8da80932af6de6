import { cancellationSignal } from '@temporalio/activity';
import type { ProcessEnding, ProcessId } from '../domain/process';
import { endRecorded, launchRecorded, watchRecorded } from '../engine/recorded-runs';

export const recordedRunActivities = {
  launchRecorded,
  watchRecorded: (id: string, relay?: ProcessId): Promise<ProcessEnding> =>
    watchRecorded(id, relay, cancellationSignal()),
  endRecorded,
};

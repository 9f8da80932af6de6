import { cancellationSignal } from '@temporalio/activity';
import type { PollSource } from '../domain/remote/poller';
import type { Engine } from '../engine/engine';
import type { KnownResults, PollChanges } from '../engine/polling/poll';
import { pollUntilChange } from '../engine/polling/poll';

export interface PollingActivities {
  pollForNews(source: PollSource, known: KnownResults): Promise<PollChanges | undefined>;
}

export const pollingActivities = (engine: Engine): PollingActivities => ({
  pollForNews: (source, known) => pollUntilChange(engine, source, known, cancellationSignal()),
});

// Workflows in flight replay what the first release did, and take today's path from their first new step on.
import { patched, sleep } from '@temporalio/workflow';

/** Whether this step is replayed from a history of the first release, which ran short steps as local activities. */
export const replaysFirstRelease = (): boolean => !patched('ordinary activities');

/** The first release set a timer before releasing anything, so that its decision was stored. This replays it. */
export const replayFirstReleaseTimer = (): Promise<void> => (replaysFirstRelease() ? sleep(1) : Promise.resolve());

import type { Notification } from '../../adapters/notify/channel';
import type { ChannelName } from '../../adapters/notify/channels';
import { readOrDiscard, writeJson } from '../../system/files';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';

export interface PendingNotification {
  message: Notification;
  channel: ChannelName;
  attempt: number;
  /** When to make that attempt. */
  due: number;
  firstFailedAt?: number;
}

/** Both parts are in one file, so a notice is marked as seen and queued in one step. */
export interface Outbox {
  /** The id of the latest notice of each record. */
  seen: Record<string, string>;
  pending: PendingNotification[];
}

const path = (): string => inHome('notices', 'outbox.json');

export function readOutbox(): Outbox | undefined {
  try {
    return readOrDiscard<Outbox>(path());
  } catch (error) {
    log(`${path()} cannot be read, and is started afresh`, error);
    return undefined;
  }
}

/** Only logs a failure: notices matter most when the disk is full, so they are still sent from memory. */
export function saveOutbox(outbox: Outbox): void {
  try {
    writeJson(path(), outbox);
  } catch (error) {
    log('the notices could not be stored', error);
  }
}

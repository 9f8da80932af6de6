import { log } from '../engine/log';
import { readOrDiscard, writeJson } from '../home/files';
import { inHome } from '../home/paths';
import type { Message } from './channel';
import type { ChannelName } from './channels';

export interface Delivery {
  message: Message;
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
  pending: Delivery[];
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

/** A full disk is when a person is wanted most, so notices go out from memory if they cannot be stored. */
export function saveOutbox(outbox: Outbox): void {
  try {
    writeJson(path(), outbox);
  } catch (error) {
    log('the notices could not be stored', error);
  }
}

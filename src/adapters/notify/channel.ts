import type { HomeConfig } from '../../config/home-config';
import type { Notice } from '../../domain/notices';

export type NotifySettings = HomeConfig['notify'];

/** A notice as it is sent. */
export interface Notification extends Notice {
  /** The same in each attempt and on each channel. */
  id: string;
  /** The record that it is about, as in `task/ID`. */
  subject: string;
}

/** One way to reach a person. It is given the settings at each attempt, so that nothing stored holds a secret. */
export interface Channel {
  isOn(settings: NotifySettings): boolean;
  /** Throws if the message did not get through. `attempt` counts from 1, and is repeated after a crash. */
  send(message: Notification, settings: NotifySettings, attempt: number): Promise<void>;
  /** Cleans up after an attempt, once its outcome is stored. */
  cleanUp?(message: Notification, attempt: number): void;
}

export const SEND_LIMIT_MS = 30_000;

import type { Channel } from '../../adapters/notify/channel';
import { type ChannelName, channels } from '../../adapters/notify/channels';
import { lastValidConfig } from '../../config/home-config';
import { backoff } from '../../domain/backoff';
import { setFields } from '../../domain/set-fields';
import { DAY } from '../../domain/time';
import { log } from '../../system/log';
import { type Outbox, type PendingNotification, saveOutbox } from './outbox';

const GIVE_UP_AFTER_MS = DAY;

/** Sends one channel's pending messages, one at a time. A failed message is retried later and blocks no other. */
export class ChannelSender {
  private busy = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly name: ChannelName,
    private readonly outbox: Outbox,
    private readonly stopping: AbortSignal,
  ) {}

  /** Call whenever the outbox has grown. */
  wake(): void {
    if (this.busy || this.stopping.aborted) return;
    clearTimeout(this.timer);
    const [first] = this.outbox.pending.filter(({ channel }) => channel === this.name).sort((a, b) => a.due - b.due);
    if (!first) return;
    if (first.due > Date.now()) this.timer = setTimeout(() => this.wake(), first.due - Date.now());
    else {
      this.busy = true;
      void this.deliver(first).finally(() => {
        this.busy = false;
        this.wake();
      });
    }
  }

  private async deliver(delivery: PendingNotification): Promise<void> {
    const { name, outbox } = this;
    const { message, attempt } = delivery;
    const { notify, limits } = lastValidConfig();
    const channel: Channel = channels[name];
    let retry = false;
    try {
      if (channel.isOn(notify)) await channel.send(message, notify, attempt);
    } catch (error) {
      delivery.firstFailedAt ??= Date.now();
      retry = Date.now() - delivery.firstFailedAt < GIVE_UP_AFTER_MS;
      log(`notify.${name} failed for ${message.subject}; ${retry ? 'it will be tried again' : 'giving up'}`, error);
    }
    if (retry) setFields(delivery, { attempt: attempt + 1, due: Date.now() + backoff(limits, attempt) });
    else outbox.pending = outbox.pending.filter((other) => other !== delivery);
    saveOutbox(outbox);
    channel.cleanUp?.(message, attempt);
  }
}

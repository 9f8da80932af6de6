import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import { LaybyError, messageOf } from '../../domain/errors';
import { iso } from '../../domain/time';
import type { Channel, Message } from '../../notify/channel';
import { channels, channelsOn } from '../../notify/channels';
import type { operatingOperations } from '../../operations/operating';
import type { Handlers } from '../context';
import { idFor } from '../ids';
import { daemonHandlers } from './daemon';

/** Changes that come within this time of a screen share the next. */
const PACE_MS = 200;
const QUIET_MS = 10_000;

export const operatingHandlers: Handlers<typeof operatingOperations> = {
  async 'status watch'(_input, context) {
    const { engine, signal, progress } = context;
    let changed = false;
    const stop = engine.view.on('*', () => {
      changed = true;
    });
    try {
      for (;;) {
        changed = false;
        progress({ status: await daemonHandlers.status({}, { ...context, config: lastValidConfig() }) });
        await sleep(PACE_MS, undefined, { signal });
        // Some things change with time alone, such as a host that falls silent or layby's health.
        await engine.view.until(['*'], () => changed || undefined, { signal, deadline: Date.now() + QUIET_MS });
      }
    } finally {
      stop();
    }
  },

  async 'notify test'(_input, { engine, config, caller }) {
    const message: Message = {
      id: idFor(caller.request, 16),
      subject: 'test',
      type: 'test',
      at: iso(),
      host: engine.host,
      title: 'A test from layby',
      message: 'Notifications reach you here.',
      next: 'layby status',
    };
    const outcomes = channelsOn(config.notify).map(async (name) => {
      const channel: Channel = channels[name];
      const error = await channel.send(message, config.notify, 1).then(() => undefined, messageOf);
      channel.tidy?.(message, 1);
      return { name, error };
    });
    if (outcomes.length > 0) return { channels: await Promise.all(outcomes) };
    throw new LaybyError(
      'invalid',
      'No channel is on: there is no desktop, and config.yaml has no notify.command or notify.webhook.',
    );
  },
};

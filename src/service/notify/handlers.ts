import type { Channel, Notification } from '../../adapters/notify/channel';
import { channels, enabledChannels } from '../../adapters/notify/channels';
import { LaybyError, messageOf } from '../../domain/errors';
import { iso } from '../../domain/time';
import type { notifyOperations } from '../../operations/notify';
import { shortHash } from '../../system/hash';
import type { Handlers } from '../context';

export const notifyHandlers: Handlers<typeof notifyOperations> = {
  async 'notify test'(_input, { engine, config, caller }) {
    const message: Notification = {
      id: shortHash(caller.request, 16),
      subject: 'test',
      type: 'test',
      at: iso(),
      host: engine.host,
      title: 'A test from layby',
      message: 'Notifications reach you here.',
      next: 'layby status',
    };
    const outcomes = enabledChannels(config.notify).map(async (name) => {
      const channel: Channel = channels[name];
      const error = await channel.send(message, config.notify, 1).then(() => undefined, messageOf);
      channel.cleanUp?.(message, 1);
      return { name, error };
    });
    if (outcomes.length > 0) return { channels: await Promise.all(outcomes) };
    throw new LaybyError(
      'invalid',
      'No channel is on: there is no desktop, and config.yaml has no notify.command or notify.webhook.',
    );
  },
};

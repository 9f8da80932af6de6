import type { Channel, NotifySettings } from './channel';
import { command } from './command';
import { desktop } from './desktop';
import { webhook } from './webhook';

export const channels = { desktop, command, webhook } satisfies Record<string, Channel>;

export type ChannelName = keyof typeof channels;

export const CHANNEL_NAMES = Object.keys(channels) as ChannelName[];

export const enabledChannels = (settings: NotifySettings): ChannelName[] =>
  CHANNEL_NAMES.filter((name) => channels[name].isOn(settings));

import which from 'which';
import { oneLine, withoutMarkup } from '../../domain/text';
import { exec } from '../../system/processes/exec';
import { type Channel, type Notification, SEND_LIMIT_MS } from './channel';

// The texts are arguments of the script, never part of it.
const APPLESCRIPT = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

const isMac = process.platform === 'darwin';
const program = isMac ? 'osascript' : 'notify-send';

function argumentsFor({ title, message }: Notification): string[] {
  if (isMac) return [...APPLESCRIPT.flatMap((line) => ['-e', line]), `layby: ${title}`, message];
  // notify-send expands backslash escapes in the body, and the desktop reads markup in it.
  return ['--app-name=layby', '--', title, withoutMarkup(message).replaceAll('\\', '\\\\')];
}

export const desktop: Channel = {
  isOn({ desktop: wanted }) {
    const { DISPLAY, WAYLAND_DISPLAY, DBUS_SESSION_BUS_ADDRESS } = process.env;
    const hasSession = isMac || DISPLAY || WAYLAND_DISPLAY || DBUS_SESSION_BUS_ADDRESS;
    return Boolean(wanted && hasSession && which.sync(program, { nothrow: true }));
  },
  async send(message) {
    const { code, stderr } = await exec(program, argumentsFor(message), { timeoutMs: SEND_LIMIT_MS });
    if (code !== 0) throw new Error(`${program} exited ${code}: ${oneLine(stderr)}`);
  },
};

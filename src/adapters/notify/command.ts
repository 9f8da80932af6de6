import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { readTail } from '../../system/files';
import { inHome } from '../../system/paths';
import { launchDetached, stderrOf, watchDetached } from '../../system/processes/detached';
import { type Channel, type Notification, SEND_LIMIT_MS } from './channel';

const folderOf = ({ id }: Notification, attempt: number): string => inHome('notices', `${id}-${attempt}`);

/** The user's command, run detached: a daemon that restarts in the middle finds it, and does not run it again. */
export const command: Channel = {
  isOn: (settings) => settings.command !== undefined,
  async send(message, settings, attempt) {
    const dir = folderOf(message, attempt);
    const env = {
      ...(process.env as Env),
      LAYBY_NOTICE_TYPE: message.type,
      LAYBY_NOTICE_TITLE: message.title,
      LAYBY_NOTICE_MESSAGE: message.message,
    };
    const argv = ['/bin/sh', '-c', settings.command ?? ''];
    await launchDetached(dir, { argv, cwd: homedir(), env, input: `${JSON.stringify(message)}\n` });
    const result = await watchDetached(dir, { limitMs: SEND_LIMIT_MS });
    if (result.ended !== 'exited') throw new Error('it did not finish');
    if (result.code !== 0) throw new Error(`it exited ${result.code}: ${oneLine(readTail(stderrOf(dir), 200))}`);
  },
  cleanUp: (message, attempt) => rmSync(folderOf(message, attempt), { recursive: true, force: true }),
};

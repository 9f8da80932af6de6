import type { Command } from 'commander';
import { type CallOptions, call } from '../../client/call';
import { receiptOf } from '../../client/receipt';
import { LaybyError } from '../../domain/errors';
import { toJson } from '../../domain/text';
import { missingBuildPath } from '../../system/build';
import { homeOf } from '../../system/paths';
import { action } from '../action';
import { renderStatus, type Status } from '../render/status';
import { isTerminal, print, showScreen, write } from '../terminal';

const RECONNECT_MS = 500;

function notRunning(error: unknown): Status {
  if (error instanceof LaybyError && error.details.code === 'DAEMON_NOT_RUNNING')
    return { running: false, home: homeOf() };
  throw error;
}

/** Shows each status that the daemon sends, unless it renders the same as the last, until a signal. */
async function watch(json: boolean): Promise<never> {
  const [{ waitFor }, { setTimeout: sleep }] = await Promise.all([
    import('../waiting'),
    import('node:timers/promises'),
  ]);
  let shown = '';
  const show = (status: Status): void => {
    const text = json ? toJson(receiptOf('status', status)) : renderStatus(status);
    if (text === shown) return;
    shown = text;
    if (json) write(1, `${text}\n`);
    else if (isTerminal(1)) showScreen(text);
    else print(`${text}\n`);
  };
  if (!json && isTerminal(1)) process.stdout.on('resize', () => showScreen(shown));

  return waitFor(async (callOptions) => {
    const options: CallOptions = {
      ...callOptions,
      start: false,
      onProgress: ({ status }) => status && show(status as Status),
    };
    for (;;) {
      show(await call('status watch', {}, options).catch(notRunning));
      await sleep(RECONNECT_MS);
    }
  });
}

export function register(program: Command): void {
  action<{ watch?: boolean }>(
    program.command('status').description('show everything on one screen').option('-w, --watch', 'keep it up to date'),
    async (_args, options) => {
      if (options.watch) return watch(Boolean(options.json));
      const found = await call('status', {}, { start: false }).catch(notRunning);
      // If the daemon's installation is gone, call again with starting allowed, which replaces the daemon.
      const fields = found.running && missingBuildPath(found.daemon.build) ? await call('status', {}) : found;
      return { fields, text: () => renderStatus(fields) };
    },
  );
}

// Asks codex for its account's windows. That takes no model turn, and codex reads its own login.

import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { WindowUsage } from '../../../domain/agent/agent';
import type { Env } from '../../../domain/process';
import { SECOND } from '../../../domain/time';
import { readText } from '../../../system/files';
import { endProcessGroup } from '../../../system/processes/exec';
import { userHome } from '../login';
import { parseEvent } from '../output/events';
import { codexHome } from '../settings/codex';
import { usageOf } from './codex-rollout';

const TIMEOUT_MS = 5 * SECOND;

interface Window {
  usedPercent?: number;
  windowDurationMins?: number;
  resetsAt?: number;
}

interface Answer {
  id?: number;
  result?: { ordinaryUsageAllowed?: boolean | null; rateLimits?: { primary?: Window; secondary?: Window } };
}

const OPENING = { id: 1, method: 'initialize', params: { clientInfo: { name: 'layby', version: '1' } } };
const QUESTION = [{ method: 'initialized' }, { id: 2, method: 'account/rateLimits/read' }];

function windowsIn({ rateLimits, ordinaryUsageAllowed }: Answer['result'] = {}): WindowUsage[] {
  const windows = [rateLimits?.primary, rateLimits?.secondary]
    .flatMap((each) => each ?? [])
    .map((each) =>
      usageOf({ used_percent: each.usedPercent, window_minutes: each.windowDurationMins, resets_at: each.resetsAt }),
    )
    .sort((a, b) => b.percent - a.percent);
  // The percentages lag behind this verdict.
  if (ordinaryUsageAllowed === false && windows[0]) windows[0].percent = 100;
  return windows;
}

/** Only a plan has windows. Its login is in this file, or in the store that the settings name. */
const hasLogin = (env: Env): boolean =>
  existsSync(join(codexHome(env), 'auth.json')) ||
  /^\s*cli_auth_credentials_store\b/m.test(readText(join(codexHome(env), 'config.toml')) ?? '');

/** None if codex does not answer, as with an API key or no network. */
export function askCodexMeter(bin: string, env: Env): Promise<WindowUsage[]> {
  if (!hasLogin(env)) return Promise.resolve([]);
  return new Promise((resolve) => {
    const server = spawn(bin, ['app-server'], {
      env,
      cwd: userHome(env),
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const timer = setTimeout(() => finish([]), TIMEOUT_MS);
    function finish(windows: WindowUsage[]): void {
      clearTimeout(timer);
      resolve(windows);
      if (server.pid && server.exitCode === null && server.signalCode === null) void endProcessGroup(server.pid);
    }
    const send = (...messages: object[]): unknown =>
      server.stdin.write(messages.map((message) => `${JSON.stringify(message)}\n`).join(''));
    server.once('error', () => finish([])).once('close', () => finish([]));
    server.stdin.on('error', () => {});
    createInterface({ input: server.stdout }).on('line', (line) => {
      const { id, result } = parseEvent<Answer>(line) ?? {};
      if (id === 1) send(...QUESTION);
      if (id === 2) finish(windowsIn(result));
    });
    send(OPENING);
  });
}

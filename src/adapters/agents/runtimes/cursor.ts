// Written from Cursor's documentation of `cursor-agent`; unlike the other CLIs, it has never been run under layby.
import { join } from 'node:path';
import type { Env } from '../../../domain/process';
import { confine } from '../../confinement/confine';
import { type LoginVariables, loginEnv } from '../login';
import type { RunRequest, Runtime } from '../runtime';
import { prepareCursorCheckout } from '../settings/cursor';
import { progress, report, showsReply, steps } from './cursor-output';

// CURSOR_API_KEY signs in to the same plan as the browser does, so there is no key to withhold.
const LOGIN: LoginVariables = {
  dir: 'CURSOR_CONFIG_DIR',
  tokens: ['CURSOR_API_KEY'],
  status: ['status'],
  signIn: ['login'],
};

// Cursor documents no sandbox for a run that asks nothing, and one sandbox cannot start inside another on macOS.
const roleFlags = ({ role }: RunRequest): string[] =>
  role === 'developer' ? ['--force', '--sandbox', 'disabled'] : ['--mode', 'ask'];

/** The CLI is confined whole, so it must still be able to keep its conversations and renew its login. */
const stateFolders = (env: Env): string[] => [
  '~/.cursor',
  '~/.local/share/cursor-agent',
  join(env.XDG_CONFIG_HOME || '~/.config', 'cursor'),
  ...(env[LOGIN.dir] ? [env[LOGIN.dir] as string] : []),
  ...(process.platform === 'darwin' ? ['~/Library/Keychains'] : []),
];

function confined(request: RunRequest, argv: string[], env: Env): Promise<string[]> {
  const { profile, role } = request;
  const writable = [...profile.writable, ...stateFolders({ ...env, ...profile.env })];
  const limits = { task: env.LAYBY_TASK ?? '', readsOnly: role !== 'developer', profile: { ...profile, writable } };
  return confine({ ...request, ...limits }, argv, 'sandbox: false');
}

export const cursor: Runtime = {
  bin: 'cursor-agent',
  login: LOGIN,
  changesCheckout: true,
  async command(request) {
    const { bin, profile, resume, role } = request;
    const env = loginEnv(request, LOGIN);
    const preface = role === 'developer' ? '' : await prepareCursorCheckout(request, { ...env, ...profile.env });
    const argv = [
      bin,
      ...['-p', '--output-format', 'stream-json', '--trust'],
      ...roleFlags(request),
      ...(profile.model ? ['--model', profile.model] : []),
      ...(resume ? ['--resume', resume] : []),
      ...profile.args,
    ];
    return { argv: profile.sandbox ? await confined(request, argv, env) : argv, env, preface: resume ? '' : preface };
  },
  report,
  showsReply,
  progress,
  steps,
};

// Runs a program that has no sandbox of its own within a developer's limits.
import which from 'which';
import type { Profile } from '../../config/profile';
import { LaybyError } from '../../domain/errors';
import { oneLine } from '../../domain/text';
import { exec } from '../../system/processes/exec';
import { bubblewrapArgs } from './bubblewrap';
import { type Confinement, rulesFor } from './rules';
import { seatbeltArgs } from './seatbelt';
import { standInsFor } from './stand-ins';

export const isSandboxed = ({ sandbox, runtime }: Profile): boolean => sandbox && runtime !== 'command';

export const confinesScripts = (developer: Profile): boolean =>
  isSandboxed(developer) && developer.confine_scripts !== false;

function sandboxCommand(confinement: Confinement): string[] {
  const rules = rulesFor(confinement);
  if (process.platform === 'darwin') return ['/usr/bin/sandbox-exec', ...seatbeltArgs(rules)];
  // Not the task's `PATH`, which may lead into its worktree.
  const bwrap = which.sync('bwrap', { path: `${process.env.PATH}:/usr/bin`, nothrow: true }) ?? 'bwrap';
  return [bwrap, ...bubblewrapArgs(rules, standInsFor(confinement)), '--'];
}

/** `argv`, confined. Throws where the sandbox cannot start; `optOut` is the profile's setting that does without it. */
export async function confine(confinement: Confinement, argv: string[], optOut: string): Promise<string[]> {
  const [program = '', ...args] = sandboxCommand(confinement);
  // Tried first, so that a sandbox that cannot start is never taken for a failure of the program.
  const { code, stderr } = await exec(program, [...args, '/bin/sh', '-c', ':'], { env: {} });
  if (code === 0) return [program, ...args, ...argv];
  const cause = code === 127 ? `${program} is not installed` : oneLine(stderr, 300);
  const message =
    `The sandbox cannot start (${cause}). Either install what it needs (on Linux: bubblewrap and user namespaces), ` +
    `or set \`${optOut}\` on the profile in config.yaml to do without it. Then resume the task.`;
  throw new LaybyError('not_allowed', message, { code: 'SANDBOX_UNAVAILABLE' });
}

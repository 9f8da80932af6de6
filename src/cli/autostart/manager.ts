import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { MINUTE } from '../../domain/time';
import { shortHash } from '../../system/hash';
import { CLI_PATH, homeOf, isDefaultHome } from '../../system/paths';
import { exec } from '../../system/processes/exec';

/** The system's service manager, which runs a program from login or boot. */
export interface ServiceManager {
  name: string;
  /** The file that defines this home's service. */
  path(): string;
  /** `SERVICE_ARGV` as that file spells it. */
  command: string;
  definition(env: Env): string;
  /** Starts the service, or restarts it with a changed file. Throws on failure. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /** What is left for the user to do. */
  advice?(): string | undefined;
}

/** Each home has a service of its own. */
export const serviceName = (): string => (isDefaultHome() ? 'layby' : `layby-${shortHash(homeOf())}`);

export const SERVICE_ARGV: string[] = [process.execPath, CLI_PATH, 'service', 'run'];

/** Runs a service manager command, and throws if it fails. */
export async function runManagerCommand(program: string, ...args: string[]): Promise<void> {
  const { code, stderr } = await exec(program, args, { timeoutMs: MINUTE });
  if (code === 0) return;
  const cause = code === 127 ? `${program} is not installed` : `${program} ${args.join(' ')}: ${oneLine(stderr)}`;
  throw new LaybyError('not_allowed', `The service manager cannot be used (${cause}).`, {
    code: 'NO_SERVICE_MANAGER',
    recovery: 'have your own supervisor run: layby service run',
  });
}

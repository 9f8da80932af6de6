import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { formatDuration } from '../../domain/time';
import { outputOf, runGit, tryGit, withIdentity } from './git';

export interface CommitOptions {
  message: string;
  /** How long a signer may take, if the user's commits are signed. Without it, the commit is not signed. */
  signingMs?: number;
}

const isSigning = async (cwd: string, env: Env): Promise<boolean> =>
  (await tryGit(cwd, env, 'config', '--type=bool', 'commit.gpgsign')).stdout.trim() === 'true';

/** Commits the index. A signer that waits for a passphrase is killed, since nobody is there to type one. */
export async function commit(cwd: string, env: Env, { message, signingMs }: CommitOptions): Promise<void> {
  const limitMs = signingMs !== undefined && (await isSigning(cwd, env)) ? signingMs : undefined;
  const args = [
    'commit',
    '-q',
    '--cleanup=whitespace',
    '-m',
    message,
    ...(limitMs === undefined ? ['--no-gpg-sign'] : []),
  ];
  const result = await runGit(cwd, await withIdentity(cwd, env), args, { timeoutMs: limitMs });
  if (limitMs !== undefined && result.code === -1) {
    const reason = `The commit was not signed within ${formatDuration(limitMs)}; the signer may be waiting for a passphrase or a touch. Unlock the key, then resume.`;
    throw new LaybyError('not_allowed', reason, { code: 'SIGNER_WAITS' });
  }
  outputOf(result, 'Committing the work');
}

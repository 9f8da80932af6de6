// Reading commits and writing them, without a worktree.
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { formatDuration } from '../../domain/time';
import { git, outputOf, runGit } from './git';

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
  /** As the variables that give another commit the same author and date. */
  author: Env;
  signed: boolean;
}

function parseCommit(text: string): Commit {
  const split = text.indexOf('\n\n');
  const [header, body] = split < 0 ? [text, ''] : [text.slice(0, split), text.slice(split + 2)];
  const [, name = '', email = '', date = ''] = /^author (.*) <(.*)> (.*)$/m.exec(header) ?? [];
  return {
    id: header.slice(0, header.search(/\s/)),
    tree: /^tree (\w+)/m.exec(header)?.[1] ?? '',
    parents: header.match(/(?<=^parent )\w+/gm) ?? [],
    message: body.replace(/^ {4}/gm, ''),
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` },
    signed: /^gpgsig/m.test(header),
  };
}

/** The commits that only `heads` lead to, parents first. */
export async function listCommits(cwd: string, env: Env, heads: string[], except: string[]): Promise<Commit[]> {
  const flags = ['--header', '--topo-order', '--reverse', '--ignore-missing'];
  const output = await git(cwd, env, 'rev-list', ...flags, ...heads, '--not', ...except, '--remotes', '--');
  return output.split('\0').filter(Boolean).map(parseCommit);
}

export type NewCommit = Pick<Commit, 'tree' | 'parents' | 'message'> & Partial<Pick<Commit, 'author'>>;

/** With `signingMs` it is signed. A signer that waits longer is killed, since nobody is there to type a passphrase. */
export async function writeCommit(
  cwd: string,
  env: Env,
  { tree, parents, message, author }: NewCommit,
  signingMs?: number,
): Promise<string> {
  const args = ['commit-tree', signingMs ? '-S' : '--no-gpg-sign', ...parents.flatMap((id) => ['-p', id]), tree];
  const result = await runGit(cwd, { ...env, ...author }, args, { input: message, timeoutMs: signingMs });
  if (signingMs && result.code === -1) {
    const reason = `The commit was not signed within ${formatDuration(signingMs)}; the signer may be waiting for a passphrase or a touch. Unlock the key, then resume.`;
    throw new LaybyError('not_allowed', reason, { code: 'SIGNER_WAITS' });
  }
  return outputOf(result, 'Committing the work');
}

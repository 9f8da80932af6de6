import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import type { Destination } from '../../domain/remote/delivery';
import { tryGit } from '../git/git';
import { findRepository } from './repository';

/** The pull request goes where `gh` says. The branch goes to `remote.pushDefault`, else `origin`, which may be a fork. */
export async function findDestination(root: string, env: Env): Promise<Destination> {
  const repository = await findRepository(env, root);
  const { stdout } = await tryGit(root, env, 'config', '--get-regexp', '^remote\\.(.*\\.url|pushdefault)$');
  const remotes = [...stdout.matchAll(/^remote\.(.+)\.url .*?([^/:\n]+)\/([^/\n]+?)(?:\.git)?\/?$/gm)].map(
    ([, remote = '', owner = '', name = '']) => ({ remote, owner, slug: `${owner}/${name}`.toLowerCase() }),
  );
  const named = (name?: string): (typeof remotes)[number] | undefined => remotes.find(({ remote }) => remote === name);
  const home = remotes.find(({ slug }) => slug === `${repository.owner}/${repository.name}`.toLowerCase());
  const push = named(/^remote\.pushdefault (.+)$/m.exec(stdout)?.[1]) ?? named('origin') ?? home;
  if (!push) throw new LaybyError('invalid', 'This repository has no remote to push to; add one as `origin`.');
  // No remote has the name of a repository that was renamed or moved.
  const isFork = home !== undefined && home.slug !== push.slug;
  return {
    repository,
    baseRemote: isFork ? home.remote : push.remote,
    pushRemote: push.remote,
    headOwner: isFork ? push.owner : repository.owner,
  };
}

import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import type { Destination } from '../../domain/remote/delivery';
import { tryGit } from '../git/git';
import { findRepository } from './repository';

/** The pull request targets `gh`'s repository. The branch goes to `remote.pushDefault`, else `origin`, maybe a fork. */
export async function findDestination(root: string, env: Env): Promise<Destination> {
  const repository = await findRepository(env, root);
  const { stdout } = await tryGit(root, env, 'config', '--get-regexp', '^remote\\.(.*\\.(push)?url|pushdefault)$');
  const addresses = (key: string): { remote: string; owner: string; slug: string }[] =>
    [...stdout.matchAll(new RegExp(`^remote\\.(.+)\\.${key} .*?([^/:\\n]+)/([^/\\n]+?)(?:\\.git)?/?$`, 'gm'))].map(
      ([, remote = '', owner = '', name = '']) => ({ remote, owner, slug: `${owner}/${name}`.toLowerCase() }),
    );
  const remotes = addresses('url');
  // A remote's `pushurl` may be a fork.
  const remoteNamed = (name?: string): (typeof remotes)[number] | undefined =>
    [...addresses('pushurl'), ...remotes].find(({ remote }) => remote === name);
  const upstream = remotes.find(({ slug }) => slug === `${repository.owner}/${repository.name}`.toLowerCase());
  const push =
    remoteNamed(/^remote\.pushdefault (.+)$/m.exec(stdout)?.[1]) ??
    remoteNamed('origin') ??
    remoteNamed(upstream?.remote);
  if (!push) throw new LaybyError('invalid', 'This repository has no remote to push to; add one as `origin`.');
  // If the repository was renamed or moved, no remote matches its name.
  const isFork = upstream !== undefined && upstream.slug !== push.slug;
  return {
    repository,
    baseRemote: isFork ? upstream.remote : push.remote,
    pushRemote: push.remote,
    headOwner: isFork ? push.owner : repository.owner,
  };
}

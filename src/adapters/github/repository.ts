import type { Env } from '../../domain/process';
import type { Repository } from '../../domain/remote/readings';
import { type GitHubAccess, gh, queryRepository } from './gh';

function repositoryAt(url: string): Repository {
  const { host, pathname } = new URL(url.trim());
  const [, owner = '', name = ''] = pathname.split('/');
  return { host, owner, name };
}

/** The repository that `gh` resolves for the checkout at `cwd`, or the one called `named`. */
export async function findRepository(env: Env, cwd: string, named = env.GH_REPO): Promise<Repository> {
  const output = await gh(env, ['repo', 'view', '--json', 'url', ...(named ? ['--', named] : [])], cwd);
  return repositoryAt((JSON.parse(output) as { url: string }).url);
}

/** `findRepository` without calling GitHub, and so unverified: uses the URL that `gh browse` would open. */
export async function guessRepository(env: Env, cwd: string, named = env.GH_REPO): Promise<Repository> {
  return repositoryAt(await gh({ ...env, GH_BROWSER: 'echo' }, ['browse', ...(named ? ['--repo', named] : [])], cwd));
}

/** Whether recently merged pull requests had checks, which makes their absence on a new one suspect. */
export async function usuallyHasChecks(github: GitHubAccess): Promise<boolean> {
  type Data = { pullRequests: { nodes: { statusCheckRollup: object | null }[] } };
  const fields = 'pullRequests(last: 5, states: MERGED) { nodes { statusCheckRollup { state } } }';
  const { pullRequests } = await queryRepository<Data>(github, 'RecentChecks', { fields });
  return pullRequests.nodes.some(({ statusCheckRollup }) => statusCheckRollup !== null);
}

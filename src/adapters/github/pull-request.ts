import { RemoteFault } from '../../domain/remote/fault';
import { withSection } from '../../domain/remote/markdown';
import { allPages, type GitHubAccess, graphql, PAGE_INFO, type Page, queryRepository, requireFound } from './gh';

export interface PullRequestSpec {
  branch: string;
  /** Who owns the repository that holds the branch: the user, for a fork. */
  headOwner: string;
  base: string;
  title: string;
  description: string;
}

export interface PullRequest {
  id: string;
  number: number;
  url: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  body: string;
  baseRefName: string;
}

const FIELDS = 'id number url state body baseRefName';

const mutate = <Data>(
  github: GitHubAccess,
  name: string,
  input: object,
  fields = 'clientMutationId',
): Promise<Data> => {
  const type = name.replace(/^./, (first) => first.toUpperCase());
  return graphql(github, `mutation ${type}($input: ${type}Input!) { result: ${name}(input: $input) { ${fields} } }`, {
    input,
  });
};

/** Reads fields of one pull request. */
export async function readPullRequest<Data>(github: GitHubAccess, number: number, fields: string): Promise<Data> {
  const data = await queryRepository<{ pullRequest: Data | null }>(github, 'PullRequest', {
    fields: `pullRequest(number: $number) { ${fields} }`,
    variables: { number: ['Int!', number] },
  });
  return requireFound(data.pullRequest, `pull request ${number}`);
}

/** The branch's newest pull request with a number over `after`, in any state. A stranger's fork may reuse the name. */
export async function findPullRequest(
  github: GitHubAccess,
  { branch, headOwner }: Pick<PullRequestSpec, 'branch' | 'headOwner'>,
  after = 0,
): Promise<{ repositoryId: string; pullRequest?: PullRequest }> {
  type Node = PullRequest & { headRepositoryOwner: { login: string } | null };
  const data = await queryRepository<{ id: string; pullRequests: { nodes: Node[] } }>(github, 'PullRequestsOfBranch', {
    fields: `id pullRequests(headRefName: $branch, last: 50) { nodes { ${FIELDS} headRepositoryOwner { login } } }`,
    variables: { branch: ['String!', branch] },
  });
  const ours = data.pullRequests.nodes.filter(
    (node) => node.headRepositoryOwner?.login.toLowerCase() === headOwner.toLowerCase(),
  );
  const pullRequest = ours.find(({ state }) => state === 'OPEN') ?? ours.findLast(({ number }) => number > after);
  return { repositoryId: data.id, pullRequest };
}

/** Opens the branch's pull request, or adopts the one that is there and brings its description up to date. */
export async function ensurePullRequest(
  github: GitHubAccess,
  proposal: PullRequestSpec,
  after = 0,
): Promise<PullRequest> {
  const { repositoryId, pullRequest } = await findPullRequest(github, proposal, after);
  if (!pullRequest) return create(github, repositoryId, proposal);
  // GitHub's editor saves with CRLF.
  const current = pullRequest.body.replaceAll('\r\n', '\n');
  const body = withSection(current, proposal.description);
  if (pullRequest.state === 'OPEN' && body !== current) {
    await mutate(github, 'updatePullRequest', { pullRequestId: pullRequest.id, body });
  }
  return pullRequest;
}

async function create(github: GitHubAccess, repositoryId: string, proposal: PullRequestSpec): Promise<PullRequest> {
  const { branch, headOwner, base, title, description } = proposal;
  const headRefName = headOwner === github.repository.owner ? branch : `${headOwner}:${branch}`;
  const input = { repositoryId, headRefName, baseRefName: base, title, body: withSection('', description) };
  try {
    type Data = { result: { pullRequest: PullRequest } };
    return (await mutate<Data>(github, 'createPullRequest', input, `pullRequest { ${FIELDS} }`)).result.pullRequest;
  } catch (error) {
    if (!(error instanceof RemoteFault && /already exists/.test(error.message))) throw error;
    // The listing lags behind; the next attempt adopts it.
    throw new RemoteFault({ kind: 'outage', message: error.fault.message });
  }
}

/** Posts a comment unless this login has already posted the one called `key`. */
export async function commentOnce(
  github: GitHubAccess,
  pullRequest: PullRequest,
  key: string,
  text: string,
): Promise<void> {
  type Comment = { body: string; viewerDidAuthor: boolean };
  const marker = `<!-- layby ${key} -->`;
  const comments = await allPages(async (after) => {
    const fields = `comments(first: 100, after: ${JSON.stringify(after)}) { nodes { body viewerDidAuthor } ${PAGE_INFO} }`;
    return (await readPullRequest<{ comments: Page<Comment> }>(github, pullRequest.number, fields)).comments;
  });
  if (comments.some(({ body, viewerDidAuthor }) => viewerDidAuthor && body.startsWith(marker))) return;
  await mutate(github, 'addComment', { subjectId: pullRequest.id, body: `${marker}\n${text}` });
}

export async function closePullRequest(github: GitHubAccess, number: number): Promise<void> {
  const { id, state } = await readPullRequest<PullRequest>(github, number, FIELDS);
  if (state === 'OPEN') await mutate(github, 'closePullRequest', { pullRequestId: id });
}

export async function enqueue(github: GitHubAccess, pullRequestId: string, expectedHeadOid: string): Promise<void> {
  await mutate(github, 'enqueuePullRequest', { pullRequestId, expectedHeadOid });
}

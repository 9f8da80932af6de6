// People's reviews of a pull request. layby's own comments are in its conversation, so none of them is among these.
import type { PersonReview } from '../../domain/remote/readings';
import { allPages, type GitHubAccess, PAGE_INFO, type Page } from './gh';
import { readPullRequest } from './pull-request';

// A reading is kept in its poller's record.
const MAX_REMARKS = 100;

export interface ReviewNode {
  id: string;
  state: string;
  author: { login: string } | null;
  authorCanPushToRepository: boolean;
  submittedAt: string;
  url: string;
}

export const REVIEW_FIELDS = 'id state author { login } authorCanPushToRepository submittedAt url';

export const toReview = (node: ReviewNode): PersonReview => ({
  id: node.id,
  author: node.author?.login ?? 'ghost',
  state: node.state.toLowerCase() as PersonReview['state'],
  writer: node.authorCanPushToRepository,
  at: node.submittedAt,
  url: node.url,
});

interface Thread {
  isResolved: boolean;
  comments: { nodes: { pullRequestReview: { id: string } | null }[] };
}

/**
 * The reviews that object without requesting changes, and the number of requests that reading them took: what the pull
 * request's author wrote, whom GitHub lets only comment, and each review of theirs or a writer's that has a comment in
 * an unresolved thread. A reply in a thread is a review of its own.
 */
export async function readRemarks(
  github: GitHubAccess,
  number: number,
): Promise<{ remarks: PersonReview[]; requests: number }> {
  let requests = 0;
  let opener: string | undefined;
  const list = <Node>(connection: string, fields: string): Promise<Node[]> =>
    allPages(async (after) => {
      requests++;
      const page = `page: ${connection}(first: 100, after: ${JSON.stringify(after)}) { nodes { ${fields} } ${PAGE_INFO} }`;
      type Data = { author: ReviewNode['author']; page: Page<Node> };
      const data = await readPullRequest<Data>(github, number, `author { login } ${page}`);
      opener = data.author?.login;
      return data.page;
    });

  const reviews = await list<ReviewNode & { body: string }>('reviews', `${REVIEW_FIELDS} body`);
  if (reviews.length === 0) return { remarks: [], requests };
  const threads = await list<Thread>(
    'reviewThreads',
    'isResolved comments(last: 100) { nodes { pullRequestReview { id } } }',
  );
  const unresolved = new Set(
    threads.flatMap(({ isResolved, comments }) =>
      isResolved ? [] : comments.nodes.map((each) => each.pullRequestReview?.id),
    ),
  );
  const remarks = reviews.filter(({ id, state, author, authorCanPushToRepository: writer, body }) => {
    // The login that asks is also shown its own draft.
    if (state === 'PENDING') return false;
    const byOpener = author !== null && author.login === opener;
    return (byOpener && body.trim() !== '') || ((byOpener || writer) && unresolved.has(id));
  });
  return { remarks: remarks.slice(-MAX_REMARKS).map(toReview), requests };
}

// The stand-in's data as GitHub's GraphQL types. Queries are checked against, and run on, GitHub's published schema.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildSchema, graphql } from 'graphql';

const published = resolve('node_modules/@octokit/graphql-schema/schema.graphql');
const schema = buildSchema(readFileSync(published, 'utf8'), { assumeValid: true });

const UNFINISHED = ['QUEUED', 'IN_PROGRESS', 'WAITING'];
const user = (login) => ({ __typename: 'User', id: `U_${login}`, login });

function refuse(type, message) {
  throw Object.assign(new Error(message), { type });
}

function page(all, { first, last, after }) {
  const size = first ?? last;
  if (!(size >= 1 && size <= 100)) refuse('MISSING_PAGINATION_BOUNDARIES', 'You must provide `first` or `last`.');
  const start = first ? Number(after ?? 0) : Math.max(0, all.length - last);
  const pageInfo = { hasNextPage: start + size < all.length, endCursor: String(start + size) };
  return { nodes: all.slice(start, start + size), pageInfo, totalCount: all.length };
}

const countsOf = (checks) =>
  [...new Set(checks.map(({ state }) => state))].map((state) => ({
    state,
    count: checks.filter((check) => check.state === state).length,
  }));

function commitNode(hub, oid) {
  const checks = hub.checksOf(oid);
  const runs = checks.filter(({ kind }) => kind === undefined);
  const statuses = checks.filter(({ kind }) => kind === 'status');
  const suiteOf = (check) => ({
    status: UNFINISHED.includes(check.state) ? 'IN_PROGRESS' : 'COMPLETED',
    conclusion: UNFINISHED.includes(check.state) ? null : check.state,
    updatedAt: check.at,
    app: { slug: 'github-actions' },
    workflowRun: {
      url: `${hub.url}/actions/runs/${check.id}`,
      event: 'pull_request',
      databaseId: check.id,
      workflow: { id: `W_${check.workflow ?? check.name}`, name: check.workflow ?? check.name },
    },
  });
  const listed = [
    ...runs.map((check) => ({
      ...suiteOf(check),
      __typename: 'CheckRun',
      name: check.name,
      databaseId: check.id,
      detailsUrl: `${hub.url}/actions/runs/${check.id}/job/${check.id}`,
      checkSuite: suiteOf(check),
    })),
    ...statuses.map(({ name, state, log }) => ({
      __typename: 'StatusContext',
      context: name,
      state,
      description: log,
    })),
  ];
  // Installed apps get a suite for every commit, and most never run anything in it.
  const idleApp = { status: 'QUEUED', conclusion: null, updatedAt: hub.epoch, workflowRun: null };
  const suites = [idleApp, ...checks.filter(({ kind }) => kind !== 'status').map(suiteOf)];
  const contexts = (args) => ({
    ...page(listed, args),
    checkRunCountsByState: countsOf(runs),
    statusContextCountsByState: countsOf(statuses),
  });
  return {
    __typename: 'Commit',
    oid,
    status: statuses.length > 0 ? { contexts: statuses.map(({ at }) => ({ createdAt: at })) } : null,
    checkSuites: (args) => page(suites, args),
    statusCheckRollup: listed.length > 0 ? { state: 'PENDING', contexts } : null,
  };
}

const commentNode = (pull, comment, review = pull.reviews.find(({ comments }) => comments.includes(comment))) => ({
  ...comment,
  author: user(review.author),
  pullRequestReview: () => reviewNode(pull, review),
  replyTo: () => comment.replyTo && commentNode(pull, comment.replyTo),
});

const reviewNode = (pull, review) => ({
  ...review,
  __typename: 'PullRequestReview',
  author: user(review.author),
  authorCanPushToRepository: review.writer,
  comments: (args) =>
    page(
      review.comments.map((comment) => commentNode(pull, comment, review)),
      args,
    ),
});

/** Each comment on a line starts a thread, unless it has `replyTo`. */
function threads(pull) {
  const all = pull.reviews.flatMap((review) => review.comments.map((comment) => ({ comment, review })));
  return all
    .filter(({ comment }) => !comment.replyTo)
    .map(({ comment: first }) => {
      const thread = all.filter(({ comment }) => comment === first || comment.replyTo === first);
      const comments = thread.map(({ comment, review }) => commentNode(pull, comment, review));
      return { isResolved: first.resolved === true, comments: (args) => page(comments, args) };
    });
}

function opinions(pull, writersOnly) {
  const opinionated = pull.reviews.filter(
    ({ state, writer }) => !['COMMENTED', 'PENDING'].includes(state) && (writer || !writersOnly),
  );
  return [...new Map(opinionated.map((review) => [review.author, review])).values()];
}

function mergeState(hub, pull) {
  if (hub.conflicts(pull)) return 'DIRTY';
  if (hub.rules.upToDate && hub.isBehind(pull)) return 'BEHIND';
  const approved = opinions(pull, true).some(({ state }) => state === 'APPROVED');
  return hub.rules.approval && !approved ? 'BLOCKED' : 'CLEAN';
}

function pullNode(hub, pull) {
  const head = hub.headOf(pull);
  const tip = hub.tipOf(pull.branch);
  const toNode = (review) => reviewNode(pull, review);
  return {
    ...pull,
    __typename: 'PullRequest',
    author: user('me'),
    headRefName: pull.branch,
    baseRefName: pull.base,
    headRefOid: head,
    headRef: tip ? { target: { __typename: 'Commit', oid: tip } } : null,
    headRepositoryOwner: user(pull.headOwner),
    isCrossRepository: pull.headOwner !== 'acme',
    isInMergeQueue: pull.queued,
    isMergeQueueEnabled: hub.rules.queue === true,
    mergeable: () => (hub.conflicts(pull) ? 'CONFLICTING' : 'MERGEABLE'),
    mergeStateStatus: () => mergeState(hub, pull),
    statusCheckRollup: () => commitNode(hub, head).statusCheckRollup,
    commits: (args) => page([{ commit: commitNode(hub, head) }], args),
    comments: (args) => page(pull.comments, args),
    reviews: (args) => page(pull.reviews.filter(({ state }) => args.states?.includes(state) ?? true).map(toNode), args),
    reviewThreads: (args) => page(threads(pull), args),
    latestOpinionatedReviews: (args) => page(opinions(pull, args.writersOnly).map(toNode), args),
    repository: () => repositoryNode(hub),
  };
}

const issueNode = (issue) => ({
  ...issue,
  timelineItems: (args) => page(issue.events, args),
  userContentEdits: (args) => page(issue.lastEditedAt ? issue.revisions : [], args),
});

function repositoryNode(hub) {
  const missing = (type, number) => refuse('NOT_FOUND', `Could not resolve to ${type} with the number of ${number}.`);
  return {
    id: 'R_1',
    name: 'app',
    owner: user('acme'),
    url: hub.url,
    viewerDefaultMergeMethod: 'SQUASH',
    issue: ({ number }) =>
      issueNode(hub.issues.find((issue) => issue.number === number) ?? missing('an Issue', number)),
    issues: ({ labels, ...args }) =>
      page(
        hub.issues.filter((issue) => !issue.closed && issue.labels.includes(labels[0])),
        args,
      ),
    label: ({ name }) =>
      hub.labels.map((each) => ({ name: each })).find((each) => each.name.toLowerCase() === name.toLowerCase()),
    collaborators: ({ login }) => ({
      edges: hub.people[login] ? [{ permission: hub.people[login], node: user(login) }] : [],
    }),
    pullRequest: ({ number }) =>
      pullNode(hub, hub.pulls.find((pull) => pull.number === number) ?? missing('a PullRequest', number)),
    pullRequests: ({ headRefName, states, ...args }) => {
      const matching = hub.pulls.filter(
        ({ branch, state }) => (headRefName ?? branch) === branch && (states ?? [state]).includes(state),
      );
      return page(
        matching.map((pull) => pullNode(hub, pull)),
        args,
      );
    },
    ref: ({ qualifiedName }) => {
      const tip = hub.tipOf(qualifiedName.replace('refs/heads/', ''));
      return tip ? { target: commitNode(hub, tip) } : null;
    },
    object: ({ oid }) => commitNode(hub, oid),
  };
}

function root(hub) {
  const change =
    (act) =>
    ({ input }) => {
      const pull = hub.pulls.find(({ id }) => id === (input.pullRequestId ?? input.subjectId));
      if (input.expectedHeadOid && input.expectedHeadOid !== hub.tipOf(pull.branch)) {
        refuse('UNPROCESSABLE', 'Head branch was modified. Review and try the merge again.');
      }
      if (input.body?.length > 65_536) refuse('UNPROCESSABLE', 'Body is too long (maximum is 65536 characters)');
      act(pull, input);
      return {};
    };
  return {
    repository: ({ owner, name }) =>
      `${owner}/${name}`.toLowerCase() === 'acme/app'
        ? repositoryNode(hub)
        : refuse('NOT_FOUND', `Could not resolve to a Repository with the name '${owner}/${name}'.`),
    node: ({ id }) =>
      hub.pulls
        .flatMap((pull) => pull.reviews.map((review) => reviewNode(pull, review)))
        .find((review) => review.id === id),
    createPullRequest: ({ input: { headRefName, baseRefName, title, body } }) => {
      const [branch, headOwner = 'acme'] = headRefName.split(':').reverse();
      if (hub.pulls.some((pull) => pull.branch === branch && pull.headOwner === headOwner && pull.state === 'OPEN')) {
        refuse('UNPROCESSABLE', `A pull request already exists for ${headOwner}:${branch}.`);
      }
      if (!hub.tipOf(branch) || hub.tipOf(branch) === hub.tipOf(baseRefName)) {
        refuse('UNPROCESSABLE', `No commits between ${baseRefName} and ${branch}`);
      }
      return { pullRequest: pullNode(hub, hub.openPull({ branch, headOwner, base: baseRefName, title, body })) };
    },
    updatePullRequest: change((pull, { body }) => Object.assign(pull, { body })),
    addComment: change((pull, { body }) => pull.comments.push({ body, viewerDidAuthor: true })),
    closePullRequest: change((pull) => Object.assign(pull, { state: 'CLOSED' })),
    enqueuePullRequest: change((pull) => Object.assign(pull, { queued: true })),
    mergePullRequest: change((pull, { mergeMethod }) => {
      if (hub.rules.noSquash && mergeMethod === 'SQUASH')
        refuse('UNPROCESSABLE', 'Squash merges are not allowed on this repository.');
      pull.method = mergeMethod;
      if (pull.state !== 'OPEN' || hub.conflicts(pull)) refuse('UNPROCESSABLE', 'Pull Request is not mergeable');
      hub.merge(pull);
    }),
  };
}

export async function answer(hub, { query, variables }) {
  const { data, errors } = await graphql({ schema, source: query, rootValue: root(hub), variableValues: variables });
  const told = errors?.map(({ message, path, originalError }) => ({ type: originalError?.type, path, message }));
  return { data, errors: told };
}

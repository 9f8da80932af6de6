// Feedback for the developer after a failed check or a person's review.
import type { Check } from '../../domain/remote/checks';
import { RemoteFault } from '../../domain/remote/fault';
import { clip, oneLine, plain } from '../../domain/text';
import { listChecks } from './checks';
import { ghFault } from './faults';
import { allPages, type GitHubAccess, graphql, PAGE_INFO, type Page, runGh } from './gh';

const MAX_LOGS = 5;
const LOG_CHARACTERS = 6000;

/** A job logs its cleanup after a failure, so cut the log at its last error. */
function endOfLog(log: string): string {
  const error = log.lastIndexOf('##[error]');
  const end = error < 0 ? -1 : log.indexOf('\n', error);
  const tail = (end < 0 ? log : log.slice(0, end)).slice(-4 * LOG_CHARACTERS);
  return plain(tail.replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, ''))
    .slice(-LOG_CHARACTERS)
    .trim();
}

async function jobLog({ repository, env }: GitHubAccess, job: number): Promise<string> {
  const { host, owner, name } = repository;
  const args = ['api', `repos/${owner}/${name}/actions/jobs/${job}/logs`, '--hostname', host];
  // A recent gh prints a coloured log only with this flag, which an older one does not know.
  let result = await runGh(env, [...args, '--allow-escape-sequences']);
  if (result.stderr.includes('unknown flag')) result = await runGh(env, args);
  if (result.code === 0) return endOfLog(result.stdout);
  const fault = ghFault(result);
  // A log that has expired, is too large or may not be read must not hold up the repair.
  if (fault.kind === 'refused' || result.code === -1) return `The log could not be read: ${fault.message}`;
  throw new RemoteFault(fault);
}

async function describeCheck(
  github: GitHubAccess,
  { name, url, summary, job }: Check,
  withLog: boolean,
): Promise<string> {
  const log = job !== undefined && withLog ? await jobLog(github, job) : '';
  const heading = `Failed: ${oneLine(name)}${url ? ` (${url})` : ''}`;
  return [heading, clip(plain(summary), withLog ? 2000 : 200), log].filter(Boolean).join('\n');
}

/** Each failed check of a commit with the end of its log; empty if none has failed. */
export async function describeFailures(github: GitHubAccess, commit: string): Promise<string> {
  const failed = (await listChecks(github, commit)).checks.filter(({ result }) => result === 'failed');
  // One job's failure cancels the rest of its matrix. Their logs are useless, so they go last.
  const sorted = failed.toSorted((a, b) => Number(a.cancelled ?? false) - Number(b.cancelled ?? false));
  const parts = sorted.map((check, index) => describeCheck(github, check, index < MAX_LOGS));
  return (await Promise.all(parts)).join('\n\n');
}

type Author = { __typename: string; login: string } | null;

interface Comment {
  path: string;
  line: number | null;
  originalLine: number | null;
  body: string;
  replyTo: { author: Author; body: string; pullRequestReview: { authorCanPushToRepository: boolean } | null } | null;
}

const REVIEW = `query Review($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReview {
  author { login } state body comments(first: 100, after: $after) { ${PAGE_INFO} nodes { path line originalLine body
    replyTo { author { __typename login } body pullRequestReview { authorCanPushToRepository } } } } } } }`;

/** The comment that a reply answers. Anyone can start a thread, so a stranger's words are left out. */
function contextOf({ replyTo }: Comment, reviewer: string): string {
  if (!replyTo) return '';
  const { author, body, pullRequestReview } = replyTo;
  const trusted =
    pullRequestReview?.authorCanPushToRepository || author?.login === reviewer || author?.__typename === 'Bot';
  const quote = trusted ? `:\n${body.replace(/^/gm, '> ')}` : ', who has no write access.';
  return `\nThat is a reply to ${author?.login ?? 'someone'}${quote}`;
}

/** A review's text and its comments on lines. */
export async function describeReview(github: GitHubAccess, id: string): Promise<string> {
  type Review = { author: Author; state: string; body: string; comments: Page<Comment> };
  let [reviewer, opening] = ['', ''];
  const comments = await allPages(async (after) => {
    const { node } = await graphql<{ node: Review }>(github, REVIEW, { id, after });
    reviewer = node.author?.login ?? 'A reviewer';
    opening = `${reviewer} ${node.state === 'CHANGES_REQUESTED' ? 'requested changes' : 'commented'}:\n${node.body}`;
    return node.comments;
  });
  const lineComments = comments.map((comment) => {
    const location = [comment.path, comment.line ?? comment.originalLine].filter(Boolean).join(':');
    return `${location}: ${comment.body}${contextOf(comment, reviewer)}`;
  });
  return plain([opening.trim(), ...lineComments].join('\n\n'));
}

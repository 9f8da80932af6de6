// The two ways to read a commit's checks: counts, which are cheap and not paginated, and the full list.
import { type Check, type CheckCounts, countResults, latestRuns, resultOf } from '../../domain/remote/checks';
import { allPages, type GitHubAccess, PAGE_INFO, type Page, queryRepository } from './gh';

interface Suite {
  status: string;
  conclusion: string | null;
  updatedAt: string;
  workflowRun: { url: string; event: string; databaseId: number; workflow: { id: string; name: string } } | null;
}

type Counts = { state: string; count: number }[] | null;

export interface CountedCommit {
  oid: string;
  status: { contexts: { createdAt: string }[] } | null;
  checkSuites: { nodes: Suite[] } | null;
  statusCheckRollup: { contexts: { checkRunCountsByState: Counts; statusContextCountsByState: Counts } } | null;
}

const SUITES = `checkSuites(last: 100) {
  nodes { status conclusion updatedAt workflowRun { url event databaseId workflow { id name } } } }`;

export const COUNTED_COMMIT = `oid status { contexts { createdAt } } ${SUITES} statusCheckRollup {
  contexts(first: 1) { checkRunCountsByState { state count } statusContextCountsByState { state count } } }`;

const originOf = ({ workflow, event }: { workflow: { id: string }; event: string }): string =>
  `${workflow.id} ${event}`;

const NO_JOB_FAILED = 'The workflow did not succeed, though none of its jobs failed. Its file may be malformed.';

/**
 * What the listed checks can leave out: a workflow that still has jobs to create, waits for approval, or failed with no
 * job, as one with an invalid file does. Suites of other apps are ignored, because many stay queued for ever.
 */
function workflowChecks(commit: Pick<CountedCommit, 'checkSuites'>): Check[] {
  const runs = (commit.checkSuites?.nodes ?? []).flatMap(({ status, conclusion, workflowRun }): Check[] => {
    if (!workflowRun) return [];
    const { workflow, databaseId, url } = workflowRun;
    const result = status === 'COMPLETED' ? resultOf(conclusion ?? status) : 'pending';
    const summary = result === 'failed' ? NO_JOB_FAILED : '';
    return [{ name: workflow.name, origin: originOf(workflowRun), order: databaseId, result, url, summary }];
  });
  return latestRuns(runs).filter(({ result }) => result !== 'passed');
}

/** The counts include superseded runs, so a failure here needs `listChecks` to confirm it. */
export function countChecks(commit: CountedCommit): CheckCounts {
  const contexts = commit.statusCheckRollup?.contexts;
  const counts = [...(contexts?.checkRunCountsByState ?? []), ...(contexts?.statusContextCountsByState ?? [])];
  return countResults([
    ...counts.map(({ state, count }) => ({ result: resultOf(state), count })),
    ...workflowChecks(commit),
  ]);
}

export const changeTimes = (commit: CountedCommit): string[] => [
  ...(commit.checkSuites?.nodes ?? []).map(({ updatedAt }) => updatedAt),
  ...(commit.status?.contexts ?? []).map(({ createdAt }) => createdAt),
];

interface CheckRun {
  name: string;
  databaseId: number;
  status: string;
  conclusion: string | null;
  detailsUrl: string | null;
  title: string | null;
  summary: string | null;
  checkSuite: { app: { slug: string } | null; workflowRun: { event: string; workflow: { id: string } } | null };
}

interface StatusContext {
  context: string;
  state: string;
  targetUrl: string | null;
  description: string | null;
}

const CHECK_FIELDS = `... on StatusContext { context state targetUrl description }
  ... on CheckRun { name databaseId status conclusion detailsUrl title summary
    checkSuite { app { slug } workflowRun { event workflow { id } } } }`;

function toCheck(node: CheckRun | StatusContext): Check {
  if ('context' in node) {
    const { context, state, targetUrl, description } = node;
    return { name: context, origin: '', order: 0, result: resultOf(state), url: targetUrl, summary: description ?? '' };
  }
  const { app, workflowRun } = node.checkSuite;
  return {
    name: node.name,
    origin: workflowRun ? originOf(workflowRun) : `app ${app?.slug}`,
    order: node.databaseId,
    result: resultOf(node.conclusion ?? node.status),
    url: node.detailsUrl,
    summary: [node.title, node.summary].filter(Boolean).join('\n'),
    cancelled: node.conclusion === 'CANCELLED',
    job: workflowRun ? node.databaseId : undefined,
  };
}

/** The latest run of each of a commit's checks, and the number of requests that reading them took. */
export async function listChecks(github: GitHubAccess, oid: string): Promise<{ checks: Check[]; requests: number }> {
  type Commit = Pick<CountedCommit, 'checkSuites'> & {
    statusCheckRollup: { contexts: Page<CheckRun | StatusContext> } | null;
  };
  let workflows: Check[] = [];
  let requests = 0;
  const nodes = await allPages(async (after) => {
    requests++;
    const { object } = await queryRepository<{ object: Commit | null }>(github, 'Checks', {
      fields: `object(oid: $oid) { ... on Commit { ${SUITES}
        statusCheckRollup { contexts(first: 100, after: $after) { nodes { ${CHECK_FIELDS} } ${PAGE_INFO} } } } }`,
      variables: { oid: ['GitObjectID!', oid], after: ['String', after] },
    });
    if (object) workflows = workflowChecks(object);
    return object?.statusCheckRollup?.contexts;
  });
  const jobs = latestRuns(nodes.map(toCheck));
  const failedJobs = jobs.filter(({ result }) => result === 'failed');
  const unexplained = workflows.filter(
    ({ result, origin }) => result !== 'failed' || !failedJobs.some((job) => job.origin === origin),
  );
  return { checks: [...jobs, ...unexplained], requests };
}

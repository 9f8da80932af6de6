import { type CheckCounts, checksVerdict, countResults, type SettleTimes } from '../../domain/remote/checks';
import { labelOfTarget } from '../../domain/remote/labels';
import type { Ci, PersonReview, PullRequestReading, Reading, Readings } from '../../domain/remote/readings';
import { oneLine } from '../../domain/text';
import { COUNTED_COMMIT, type CountedCommit, changeTimes, countChecks, listChecks } from './checks';
import { type GitHubAccess, queryRepository, type Selection } from './gh';
import { listLabelled } from './labels';
import { REVIEW_FIELDS, type ReviewNode, readRemarks, toReview } from './reviews';

// GitHub times a query out after ten seconds, so each is kept small.
const TARGETS_PER_REQUEST = 25;
const MAX_FAILURE_NAMES = 10;
const PENDING: Ci = { verdict: 'pending', reported: false, failed: [] };

interface PullRequestNode {
  number: number;
  url: string;
  state: string;
  createdAt: string;
  baseRefName: string;
  headRefOid: string;
  headRef: { target: { oid: string } } | null;
  mergeable: string;
  isInMergeQueue: boolean;
  commits: { nodes: { commit: CountedCommit }[] };
  reviews: { totalCount: number; nodes: ReviewNode[] };
  reviewThreads: { totalCount: number; nodes: { isResolved: boolean }[] };
  latestOpinionatedReviews: { nodes: ReviewNode[] };
}

type Node = PullRequestNode | { target: CountedCommit } | null;

const PULL_REQUEST = `number url state createdAt baseRefName headRefOid headRef { target { oid } } mergeable isInMergeQueue
  commits(last: 1) { nodes { commit { ${COUNTED_COMMIT} } } }
  reviews(last: 10, states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) {
    totalCount nodes { ${REVIEW_FIELDS} lastEditedAt } }
  reviewThreads(last: 100) { totalCount nodes { isResolved } }
  latestOpinionatedReviews(last: 100, writersOnly: true) { nodes { ${REVIEW_FIELDS} } }`;

function select(targets: string[]): Selection {
  const variables: Selection['variables'] = {};
  const fields = targets.map((target, index) => {
    const [, kind, name] = /^(\w+)\/(.*)$/.exec(target) ?? [];
    variables[`t${index}`] = kind === 'pr' ? ['Int!', Number(name)] : ['String!', `refs/heads/${name}`];
    return kind === 'pr'
      ? `t${index}: pullRequest(number: $t${index}) { ${PULL_REQUEST} }`
      : `t${index}: ref(qualifiedName: $t${index}) { target { ... on Commit { ${COUNTED_COMMIT} } } }`;
  });
  return { fields: fields.join('\n'), variables };
}

/** The last seen state of one target's checks, used to tell how long they have been unchanged. */
interface CheckState {
  signature: string;
  since: number;
  confirmed?: { tally: CheckCounts; failed: string[] };
}

/** Reads many pull requests and branches of one repository at once. Losing its state only delays a verdict. */
export class RepositoryPoll {
  /** How many requests it has made. */
  requests = 0;
  private readonly checkStates = new Map<string, CheckState>();
  private readonly remarks = new Map<string, { signature: string; remarks: PersonReview[] }>();

  async read(github: GitHubAccess, all: string[], times: SettleTimes, now: number = Date.now()): Promise<Readings> {
    const readings: Readings = {};
    // First, so that an issue which a merge has closed is never seen without that merge.
    for (const target of all) {
      const { label } = labelOfTarget(target) ?? {};
      if (label) readings[target] = await listLabelled(github, label, () => this.requests++);
    }
    const targets = all.filter((target) => !labelOfTarget(target));
    for (let start = 0; start < targets.length; start += TARGETS_PER_REQUEST) {
      const batch = targets.slice(start, start + TARGETS_PER_REQUEST);
      this.requests++;
      const nodes = await queryRepository<Record<string, Node>>(github, 'Poll', select(batch));
      for (const [index, target] of batch.entries()) {
        const judge = (commit: CountedCommit, opened: string[]): Promise<Ci> =>
          this.judge(github, target, commit, { ...times, now, opened });
        readings[target] = await toReading(nodes[`t${index}`] ?? null, judge, (pull) =>
          this.remarksOn(github, target, pull),
        );
      }
    }
    return readings;
  }

  keepOnly(targets: string[]): void {
    for (const states of [this.checkStates, this.remarks])
      for (const target of states.keys()) if (!targets.includes(target)) states.delete(target);
  }

  /** GitHub charges for each thread whose comments are asked for, so they are read only after a change. */
  private async remarksOn(github: GitHubAccess, target: string, pull: PullRequestNode): Promise<PersonReview[]> {
    const { number, state, reviews, reviewThreads } = pull;
    if (state !== 'OPEN' || reviews.totalCount === 0) return [];
    const signature = JSON.stringify([reviews, reviewThreads]);
    const known = this.remarks.get(target);
    const showsEveryThread = reviewThreads.nodes.length === reviewThreads.totalCount;
    if (known?.signature === signature && showsEveryThread) return known.remarks;
    const { remarks, requests } = await readRemarks(github, number);
    this.requests += requests;
    this.remarks.set(target, { signature, remarks });
    return remarks;
  }

  private async judge(
    github: GitHubAccess,
    target: string,
    commit: CountedCommit,
    { now, opened, ...times }: SettleTimes & { now: number; opened: string[] },
  ): Promise<Ci> {
    const counted = countChecks(commit);
    const changes = changeTimes(commit);
    const lastChange = Math.max(...[...changes, ...opened].map(Date.parse));
    const signature = JSON.stringify([commit.oid, counted, lastChange]);
    let checkState = this.checkStates.get(target);
    if (checkState?.signature !== signature) {
      // On the first poll, use GitHub's timestamps, so that a long-finished run skips the quiet period.
      const useTimestamps = !checkState && changes.length > 0 && counted.passed + counted.failed > 0;
      checkState = { signature, since: useTimestamps ? Math.min(now, lastChange) : now };
      this.checkStates.set(target, checkState);
    }
    const verdict = checksVerdict(counted, now - checkState.since, times);
    if (verdict !== 'failed') return { verdict, reported: Object.values(counted).some(Boolean), failed: [] };
    if (!checkState.confirmed) {
      const { checks, requests } = await listChecks(github, commit.oid);
      this.requests += requests;
      const failed = checks.filter(({ result }) => result === 'failed').slice(0, MAX_FAILURE_NAMES);
      checkState.confirmed = { tally: countResults(checks), failed: failed.map(({ name }) => oneLine(name, 80)) };
    }
    const { tally, failed } = checkState.confirmed;
    return { verdict: checksVerdict(tally, now - checkState.since, times), reported: true, failed };
  }
}

async function toReading(
  node: Node,
  judge: (commit: CountedCommit, opened: string[]) => Promise<Ci>,
  remarksOn: (pull: PullRequestNode) => Promise<PersonReview[]>,
): Promise<Reading> {
  if (node === null) return { kind: 'missing' };
  if ('target' in node) return { kind: 'branch', head: node.target.oid, ci: await judge(node.target, []) };
  // Just after a push the pull request still shows the commit before, with that commit's checks.
  const head = (node.state === 'OPEN' && node.headRef?.target.oid) || node.headRefOid;
  const commit = node.commits.nodes[0]?.commit;
  const current = commit?.oid === head;
  return {
    kind: 'pr',
    url: node.url,
    state: node.state.toLowerCase() as PullRequestReading['state'],
    head,
    base: node.baseRefName,
    mergeable: current ? (node.mergeable.toLowerCase() as PullRequestReading['mergeable']) : 'unknown',
    queued: node.isInMergeQueue,
    ci: current ? await judge(commit, [node.createdAt]) : PENDING,
    reviews: node.reviews.nodes.map(toReview),
    opinions: node.latestOpinionatedReviews.nodes.map(toReview),
    remarks: await remarksOn(node),
  };
}

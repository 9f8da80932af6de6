import { type Fault, RemoteFault, tryRemote } from '../../domain/remote/fault';
import { slugOf } from '../../domain/remote/readings';
import { type GitHubAccess, gh } from './gh';
import { enqueue, readPullRequest } from './pull-request';
import { readRemarks } from './reviews';

/** `moved`: the head or the base is not what was reviewed. `behind`: the base has to be merged in first. */
export type MergeOutcome = 'merged' | 'queued' | 'closed' | 'moved' | 'behind' | 'changes_requested';

/** The commit that was reviewed, and the branch that it was reviewed for. */
interface Reviewed {
  head: string;
  base: string;
}

interface MergeStatus {
  id: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  baseRefName: string;
  headRefOid: string;
  mergeStateStatus: string;
  isInMergeQueue: boolean;
  isMergeQueueEnabled: boolean;
  latestOpinionatedReviews: { nodes: { state: string }[] };
  repository: { viewerDefaultMergeMethod: string };
}

const FIELDS = `id state baseRefName headRefOid mergeStateStatus isInMergeQueue isMergeQueueEnabled
  latestOpinionatedReviews(last: 100, writersOnly: true) { nodes { state } } repository { viewerDefaultMergeMethod }`;

const METHODS = ['SQUASH', 'MERGE', 'REBASE'];
const WRONG_METHOD =
  /(?:merge commits|merges|merge method).{0,40} not allowed|must not contain merge commits|can't be rebased/i;

/** The outcome, if the status already decides it; undefined if a merge can be requested. */
function outcomeOf(status: MergeStatus, { head, base }: Reviewed): MergeOutcome | undefined {
  if (status.state !== 'OPEN') return status.state === 'MERGED' ? 'merged' : 'closed';
  if (status.headRefOid !== head || status.baseRefName !== base) return 'moved';
  if (status.isInMergeQueue) return 'queued';
  if (status.mergeStateStatus === 'DIRTY') return 'behind';
  if (status.mergeStateStatus === 'BEHIND' && !status.isMergeQueueEnabled) return 'behind';
  return undefined;
}

async function requestMerge(github: GitHubAccess, number: number, commit: string, status: MergeStatus): Promise<void> {
  // For a queue, `gh pr merge` turns on auto-merge, which would also take a commit pushed later.
  if (status.isMergeQueueEnabled) return enqueue(github, status.id, commit);
  const args = ['pr', 'merge', String(number), '--repo', slugOf(github.repository), '--match-head-commit', commit];
  let refusal: Fault | undefined;
  // The user's default merge method is per repository, and a branch's rules may forbid it.
  for (const method of new Set([status.repository.viewerDefaultMergeMethod, ...METHODS])) {
    const result = await tryRemote(() => gh(github.env, [...args, `--${method.toLowerCase()}`]));
    if ('value' in result) return;
    if (!WRONG_METHOD.test(result.fault.message)) throw new RemoteFault(result.fault);
    refusal ??= result.fault;
  }
  throw new RemoteFault(refusal as Fault);
}

/**
 * Merges exactly what was reviewed, and reports the state that GitHub then shows. With `unattended`, does not merge if
 * someone has objected since the last poll.
 */
export async function mergePullRequest(
  github: GitHubAccess,
  number: number,
  reviewed: Reviewed,
  unattended: boolean,
): Promise<MergeOutcome> {
  const read = (): Promise<MergeStatus> => readPullRequest(github, number, FIELDS);
  const before = await read();
  const settled = outcomeOf(before, reviewed);
  if (settled) return settled;
  const changesRequested = before.latestOpinionatedReviews.nodes.some(({ state }) => state === 'CHANGES_REQUESTED');
  if (unattended && (changesRequested || (await readRemarks(github, number)).remarks.length > 0))
    return 'changes_requested';
  const request = await tryRemote(() => requestMerge(github, number, reviewed.head, before));
  const outcome = outcomeOf(await read(), reviewed);
  if (outcome) return outcome;
  const unconfirmed = { kind: 'outage', message: 'GitHub accepted the merge but does not show it yet' } as const;
  throw new RemoteFault('fault' in request ? request.fault : unconfirmed);
}

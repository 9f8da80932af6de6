// What a poller knows of the things that it watches.

import type { ChecksVerdict } from './checks';
import type { LabelledReading } from './labels';

export interface Repository {
  host: string;
  owner: string;
  name: string;
}

export const slugOf = ({ host, owner, name }: Repository): string => `${host}/${owner}/${name}`;

export interface Ci {
  verdict: ChecksVerdict;
  /** Whether the commit has any check at all. */
  reported: boolean;
  /** The names of the first few failed checks, once the verdict is `failed`. */
  failed: string[];
}

export interface PersonReview {
  id: string;
  author: string;
  state: 'approved' | 'changes_requested' | 'commented' | 'dismissed';
  /** Whether its author may push to the repository. */
  writer: boolean;
  at: string;
  url: string;
}

export interface PullRequestReading {
  kind: 'pr';
  url: string;
  state: 'open' | 'merged' | 'closed';
  head: string;
  /** The branch that it would be merged into. A stored reading may lack it. */
  base?: string;
  mergeable: 'mergeable' | 'conflicting' | 'unknown';
  queued: boolean;
  ci: Ci;
  /** The newest submitted reviews, oldest first. */
  reviews: PersonReview[];
  /** The latest approval or request for changes of each writer. */
  opinions: PersonReview[];
  /** Its author's commented reviews, and writers' reviews with an unresolved thread. A stored reading may lack it. */
  remarks?: PersonReview[];
}

export interface BranchReading {
  kind: 'branch';
  head: string;
  ci: Ci;
}

export interface IssueReading {
  kind: 'issue';
  url: string;
  state: string;
  /** Linear's category of the state, such as `started` or `completed`. */
  category: string;
  updated: string;
}

export type Reading = PullRequestReading | BranchReading | IssueReading | LabelledReading | { kind: 'missing' };

/** The result of one poll, by target. */
export type Readings = Record<string, Reading>;

export const pullRequestTarget = (number: number): string => `pr/${number}`;
export const branchTarget = (branch: string): string => `branch/${branch}`;

export const SETTLED_CATEGORIES: string[] = ['completed', 'canceled', 'duplicate'];
export const isSettledIssue = (category: string): boolean => SETTLED_CATEGORIES.includes(category);

/** Anyone can review a public repository, so only a writer's outstanding request for changes reaches an agent. */
export const changeRequests = (pullRequest: PullRequestReading): PersonReview[] =>
  pullRequest.opinions.filter(({ writer, state }) => writer && state === 'changes_requested');

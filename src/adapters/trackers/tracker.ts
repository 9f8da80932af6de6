import type { Env } from '../../domain/process';
import type { Issue, IssueLink, IssueProgress } from '../../domain/remote/issue';

/** Where tasks come from. A call that fails throws a `RemoteFault`. */
export interface Tracker {
  /** Whether `reference`, as a user typed it, names one of this tracker's issues. */
  recognises(reference: string): boolean;
  read(reference: string, caller: { env: Env; cwd: string }): Promise<Issue>;
  /** Reports the work's progress to the tracker. Idempotent. */
  report?(issue: IssueLink, progress: IssueProgress, env: Env): Promise<void>;
}

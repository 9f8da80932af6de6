// A recorded run as users see it. Its command line, environment and log are files in the home.
import type { ProcessId } from './process';

export interface Run {
  id: string;
  /** The request that made it. */
  request?: string;
  host: string;
  owner: string;
  /** The task inside which it was started; it ends with that task. */
  task?: string;
  /** What is blocked until it ends, as ids from `nodeId`; nothing if it is detached. */
  within?: string[];
  kind: 'run' | 'test';
  cwd: string;
  lock?: string;
  /** `true` for the repository's only stack. */
  stack?: string | true;
  /** `lost`: it ended without an exit status, as after `kill -9` or a restart of the machine. */
  state: 'running' | 'passed' | 'failed' | 'lost' | 'cancelled';
  exit_code: number | null;
  /** Why it has no exit code. */
  reason?: string;
  log: string;
  started_at: string;
  ended_at: string | null;
  /** The caller that runs the command inside its own sandbox and relays the output. */
  relay?: ProcessId;
}

export interface RunRequests {
  cancel: object;
}

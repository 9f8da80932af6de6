/** A pid alone may have been recycled; with its start time it names one process, on one host. */
export interface ProcessId {
  pid: number;
  start: string;
}

export type Env = Record<string, string>;

export type ProcessEnding =
  | { ended: 'exited'; code: number }
  | { ended: 'timed_out' }
  /** Gone without an exit status: killed, or the machine restarted. */
  | { ended: 'lost' };

import { HOUR, localTime } from './time';

export type RestartTarget = 'server' | 'daemon';

/** For each problem, the restart that may fix it, and what a person can do. */
export const PROBLEMS = {
  server_silent: { cure: 'server', fix: "see the server's log, and that this machine can reach it" },
  timer_overdue: { cure: 'server', fix: 'see "layby logs", the server\'s log and the clocks' },
  server_memory: { cure: 'server', fix: 'raise health.server_memory_mb if the work needs it' },
  worker_silent: { cure: 'daemon', fix: '"layby logs" may say why; then "layby stop" and "layby start"' },
  daemon_memory: { cure: 'daemon', fix: 'raise health.daemon_memory_mb if the work needs it' },
  installation_gone: { cure: undefined, fix: '"layby start" replaces the daemon, and loses nothing' },
  database_gone: { cure: undefined, fix: 'let open work end, since the next server cannot go on with it' },
} as const satisfies Record<string, { cure: RestartTarget | undefined; fix: string }>;

export type ProblemKind = keyof typeof PROBLEMS;

export interface HealthProblem {
  kind: ProblemKind;
  /** A clause, as in "the Temporal server has not answered for 45s". */
  detail: string;
  /** When it was first suspected. */
  since: string;
  /** When layby restarts something for it. Absent if it only reports. */
  restart_at?: string;
}

export interface Restart extends Pick<HealthProblem, 'kind' | 'detail'> {
  restarted: RestartTarget;
  at: string;
  /** How many restarts in a row before this one did not help. */
  in_vain: number;
}

export interface Health {
  ok: boolean;
  problems: HealthProblem[];
  /** Those of the last day, oldest first. */
  restarts: Restart[];
}

const MAX_RESTART_GAP = 6 * HOUR;

/** When a restart is next allowed. A problem that began soon after the last restart means that it did not help. */
export function nextRestart(
  last: Restart | undefined,
  since: number,
  { restart_gap: gap, check_every }: { restart_gap: number; check_every: number },
): { at: number; inVain: number } {
  const lastAt = last ? Date.parse(last.at) : 0;
  if (!last || Math.abs(since - lastAt) >= gap + check_every) return { at: since, inVain: 0 };
  return { at: lastAt + Math.min(gap * 2 ** last.in_vain, Math.max(gap, MAX_RESTART_GAP)), inVain: last.in_vain + 1 };
}

export const describeProblem = ({ detail, restart_at }: HealthProblem): string =>
  restart_at ? `${detail}; a restart did not help, and the next is at ${localTime(restart_at)}` : detail;

export const describeRestart = ({ restarted, at, detail }: Restart): string =>
  `restarted its ${restarted} at ${localTime(at)}, because ${detail}`;

/** The latest restart, and how many more there were. */
export function describeRestarts(restarts: Restart[]): string | undefined {
  const last = restarts.at(-1);
  const others = restarts.length > 1 ? ` (${restarts.length} restarts in the last day)` : '';
  return last && `layby ${describeRestart(last)}${others}`;
}

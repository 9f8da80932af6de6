export type CheckResult = 'pending' | 'passed' | 'failed';
export type CheckCounts = Record<CheckResult, number>;

/** `none`: nothing reported in the time that CI gets to start. */
export type ChecksVerdict = CheckResult | 'none';

export interface Check {
  name: string;
  /** The workflow and event, or the app, that ran it. A later run with the same origin and name replaces it. */
  origin: string;
  /** Greater for a later run. */
  order: number;
  result: CheckResult;
  url: string | null;
  summary: string;
  cancelled?: boolean;
  /** The GitHub Actions job whose log can be read. */
  job?: number;
}

export interface SettleTimes {
  /** How long finished checks must stay unchanged: a fast job can be green before the slow ones are listed. */
  ci_quiet: number;
  /** How long a commit may have no check at all before it counts as having no CI. */
  ci_start: number;
}

const PASSED = ['SUCCESS', 'NEUTRAL', 'SKIPPED', 'COMPLETED'];
const FAILED = ['FAILURE', 'ERROR', 'TIMED_OUT', 'CANCELLED', 'STARTUP_FAILURE'];

/** A check that awaits a person, or has an unknown state, counts as pending: it has neither passed nor failed. */
export function resultOf(state: string): CheckResult {
  if (PASSED.includes(state)) return 'passed';
  return FAILED.includes(state) ? 'failed' : 'pending';
}

export function countResults(checks: { result: CheckResult; count?: number }[]): CheckCounts {
  const counts = { pending: 0, passed: 0, failed: 0 };
  for (const { result, count = 1 } of checks) counts[result] += count;
  return counts;
}

/** GitHub keeps listing a cancelled or failed run beside the run that replaced it. */
export function latestRuns(checks: Check[]): Check[] {
  const oldestFirst = checks.toSorted((a, b) => a.order - b.order);
  return [...new Map(oldestFirst.map((check) => [`${check.origin}\n${check.name}`, check])).values()];
}

export function checksVerdict(counts: CheckCounts, unchangedFor: number, times: SettleTimes): ChecksVerdict {
  if (counts.pending > 0) return 'pending';
  if (counts.passed + counts.failed === 0) return unchangedFor >= times.ci_start ? 'none' : 'pending';
  if (unchangedFor < times.ci_quiet) return 'pending';
  return counts.failed > 0 ? 'failed' : 'passed';
}

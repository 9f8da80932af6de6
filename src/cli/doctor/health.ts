import { call } from '../../client/call';
import { describeProblem, describeRestarts, PROBLEMS } from '../../domain/health';
import { type DoctorCheck, fail, ok, warn } from './diagnosis';

export const health: DoctorCheck = async ({ status }) => {
  // A daemon of an earlier layby has no health to report.
  if (!status?.health) return [];
  const { problems, restarts, answers } = await call('health', {}, { start: false });
  const findings = problems.map((problem) => {
    const replace = problem.kind === 'installation_gone' ? () => call('status', {}) : undefined;
    return fail('health', describeProblem(problem), PROBLEMS[problem.kind].fix, replace);
  });
  if (!answers && !problems.some(({ kind }) => kind === 'server_silent')) {
    const own = 'layby restarts it if that lasts for health.answer_within';
    const fix = status.temporal.pid ? own : PROBLEMS.server_silent.fix;
    findings.push(fail('health', 'the Temporal server does not answer just now', fix));
  }
  const restarted = describeRestarts(restarts);
  if (restarted) findings.push(warn('health', restarted, 'nothing was lost; "layby logs" has more'));
  return findings.length > 0 ? findings : ok('health', 'the server answers, and nothing is overdue or overgrown');
};

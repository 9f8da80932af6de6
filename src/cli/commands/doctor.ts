import type { Command } from 'commander';
import { EXIT } from '../../domain/errors';
import { refuseInsideTask } from '../../home/inside-task';
import { action } from '../action';
import type { NamedDiagnosis } from '../doctor';
import { next, paint, table } from '../terminal';

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

function render(findings: NamedDiagnosis[]): string {
  const rows = findings.flatMap(({ check, status, detail, fix, fixed }) => [
    [paint(COLOURS[status], fixed ? 'fixed' : status), check, detail],
    ...(status === 'ok' ? [] : [['', '', `${paint('dim', 'Fix:')} ${fix}`]]),
  ]);
  return table(rows) + (findings.some(({ fixable }) => fixable) ? `\n${next('layby doctor --fix')}` : '');
}

export function register(program: Command): void {
  action<{ fix?: boolean }>(
    program
      .command('doctor')
      .description('check the set-up, and say how to fix what is wrong')
      .option('--fix', 'do the fixes that can lose nothing'),
    async (_args, { fix = false }) => {
      if (fix) refuseInsideTask('doctor --fix');
      const findings = await (await import('../doctor')).runChecks(fix);
      const text = (): string => render(findings);
      const failed = findings.filter(({ status }) => status === 'fail');
      if (failed.length === 0) return { fields: { findings }, text };
      const error = failed.map(({ check, detail }) => `${check}: ${detail}`).join('; ');
      const fields = { outcome: 'error', code: 'UNHEALTHY', error, recovery: failed[0]?.fix, findings };
      return { fields, text, exit: EXIT.invalid };
    },
  );
}

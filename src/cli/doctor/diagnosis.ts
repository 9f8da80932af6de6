import type { HomeConfig } from '../../config/home-config';
import type { Env } from '../../domain/process';
import type { Output } from '../../operations';

export interface Diagnosis {
  check: string;
  /** `fail`: something that the user has set up cannot work. `warn`: it may matter later. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  fix?: string;
  /** Applies the fix. Present only if the fix cannot lose data. */
  repair?(): unknown;
}

/** What every check is given. */
export interface Installation {
  env: Env;
  /** The defaults, if config.yaml is malformed. */
  config: HomeConfig;
  /** The root of the checkout that the command was typed in. */
  repo?: string;
  /** Absent unless a daemon answers. */
  status?: Output<'status'>;
}

export type DoctorCheck = (installation: Installation) => Diagnosis | Diagnosis[] | Promise<Diagnosis | Diagnosis[]>;

export const ok = (check: string, detail: string): Diagnosis => ({ check, status: 'ok', detail });

type DiagnosisFactory = (check: string, detail: string, fix: string, repair?: Diagnosis['repair']) => Diagnosis;

const problem =
  (status: Diagnosis['status']): DiagnosisFactory =>
  (check, detail, fix, repair) => ({ check, status, detail, fix, repair });

export const warn = problem('warn');
export const fail = problem('fail');

import { join } from 'node:path';
import type { RunTerms } from '../../domain/quota/held-task';
import { makeDir, readOrDiscard, writeJson } from '../../system/files';

export interface StartedTerms extends RunTerms {
  /** The most that the run may cost. */
  allowance?: number;
}

/** The terms on which the run in `dir` began. Absent for one that an earlier layby started. */
export const readTerms = (dir: string): StartedTerms | undefined => readOrDiscard(join(dir, 'terms.json'));

export const writeTerms = (dir: string, terms: StartedTerms): void =>
  writeJson(join(makeDir(dir), 'terms.json'), terms);

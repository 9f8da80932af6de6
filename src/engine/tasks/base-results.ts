// What is known of `check` on a base, for all tasks. Each result keeps the end of its log, since `prune` takes the run's.

import { readdirSync, rmSync, statSync } from 'node:fs';
import type { BaseCheck, StepInput } from '../../domain/task/activity-inputs';
import { readOrDiscard, readTail, unlessMissing, writeAtomic, writeJson } from '../../system/files';
import { shortHash } from '../../system/hash';
import { inHome } from '../../system/paths';

const LOG_BYTES = 12_000;

const inResults = (...name: string[]): string => inHome('base-results', ...name);

export function baseResultFile({ task, frozen }: StepInput): string {
  const { install, setup, check, stack } = frozen;
  const key = [task.git_dir, task.base_commit, install, setup, check, ...(stack === undefined ? [] : [stack])];
  return inResults(shortHash(JSON.stringify(key), 32));
}

export const knownBaseResult = (input: StepInput): BaseCheck | undefined => readOrDiscard(baseResultFile(input));

export function keepBaseResult(input: StepInput, { result, log }: BaseCheck): void {
  const file = baseResultFile(input);
  writeAtomic(`${file}.log`, log ? readTail(log, LOG_BYTES) : '');
  writeJson(file, { result, log: `${file}.log` } satisfies BaseCheck);
}

/** A person who resumes may have fixed the machine, and not the commit. */
export function forgetRedBase(input: StepInput): void {
  if (knownBaseResult(input)?.result === 'failed') rmSync(baseResultFile(input), { force: true });
}

export function removeOldBaseResults(keepMs: number): void {
  for (const name of unlessMissing(() => readdirSync(inResults())) ?? []) {
    const madeAt = statSync(inResults(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (madeAt < Date.now() - keepMs) rmSync(inResults(name), { recursive: true, force: true });
  }
}

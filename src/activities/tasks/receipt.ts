// `workspace.json`, which says that a task's worktree has been made.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { StepInput } from '../../domain/task-inputs';
import { readOrDiscard, writeJson } from '../../home/files';
import { runCount, taskFile } from './places';

export interface Workspace {
  /** Differs each time that `setup` is needed, so that it runs once for each. */
  making: string;
  base: string;
}

export type Receipt = Workspace & { complete: boolean };

const receiptFile = (id: string): string => taskFile(id, 'workspace.json');

export const readReceipt = (id: string): Receipt | undefined => readOrDiscard(receiptFile(id));
export const writeReceipt = (id: string, receipt: Receipt): void => writeJson(receiptFile(id), receipt);

/** Says whether the receipt was lost. Without one, a worktree with work in it would be made anew. */
export function mendReceipt({ id, base_commit }: StepInput['task']): boolean {
  const lost = (existsSync(receiptFile(id)) || runCount(id) > 0) && !readReceipt(id);
  if (lost) writeReceipt(id, { making: randomUUID(), base: base_commit, complete: true });
  return lost;
}

export function requireSetupAgain(id: string): void {
  const receipt = readReceipt(id);
  if (receipt) writeReceipt(id, { ...receipt, making: randomUUID() });
}

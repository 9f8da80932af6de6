// `workspace.json`, which says that a task's worktree has been made.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { StepInput, Workspace } from '../../../domain/task/activity-inputs';
import { upgradeWorkspace } from '../../../domain/upgrades';
import { runCount, taskFile } from '../../../home/task-files';
import { readOrDiscard, writeJson } from '../../../system/files';

export type WorkspaceFile = Workspace & {
  complete: boolean;
  /** The commits of earlier tasks that are still to be merged. */
  unmerged?: string[];
  /** The last commit that has passed the rules for a task's history, and the hooks. */
  examined?: string;
  /** What the last commit took out of the index. Git may ignore it now, so an `accept` has to put it back. */
  unstaged?: string[];
};

const workspaceFilePath = (id: string): string => taskFile(id, 'workspace.json');

export function readWorkspaceFile(id: string): WorkspaceFile | undefined {
  const stored = readOrDiscard<WorkspaceFile>(workspaceFilePath(id));
  return stored && upgradeWorkspace(stored);
}

export const writeWorkspaceFile = (id: string, workspace: WorkspaceFile): void =>
  writeJson(workspaceFilePath(id), workspace);

/**
 * Rewrites `workspace.json` if it was lost, and returns whether it was. Without it, a worktree with work in it would be
 * recreated.
 */
export function repairWorkspaceFile({ id, base_commit }: StepInput['task']): boolean {
  const lost = (existsSync(workspaceFilePath(id)) || runCount(id) > 0) && !readWorkspaceFile(id);
  if (lost) writeWorkspaceFile(id, { worktreeGeneration: randomUUID(), base: base_commit, complete: true });
  return lost;
}

export function updateWorkspaceFile(id: string, changes: Partial<WorkspaceFile>): void {
  const workspace = readWorkspaceFile(id);
  if (workspace) writeWorkspaceFile(id, { ...workspace, ...changes });
}

export const requireSetupAgain = (id: string): void => updateWorkspaceFile(id, { worktreeGeneration: randomUUID() });

// What a task's activities are given. Each input is stored in history, so it leaves out what they do not read.

import type { TaskState } from './state';
import type { Task } from './task';

type TaskFields = 'id' | 'host' | 'title' | 'round' | 'after' | 'created_at' | 'developer';
type GitFields = 'repo' | 'git_dir' | 'worktree' | 'branch' | 'base' | 'base_commit' | 'head';

export interface StepInput extends Pick<TaskState, 'frozen' | 'startFrom' | 'lease'> {
  task: Pick<Task, TaskFields | GitFields>;
}

export interface PromptInput
  extends StepInput,
    Pick<TaskState, 'messages' | 'yieldResults' | 'notes' | 'invalidVerdict'> {
  task: StepInput['task'] & Pick<Task, 'body' | 'accept' | 'issue' | 'plan' | 'summary' | 'reviews'>;
}

export function stepInput({ task, frozen, startFrom, lease }: TaskState): StepInput {
  const { id, host, title, round, after, created_at, developer } = task;
  const { repo, git_dir, worktree, branch, base, base_commit, head } = task;
  const fields = {
    id,
    host,
    title,
    round,
    after,
    created_at,
    developer,
    repo,
    git_dir,
    worktree,
    branch,
    base,
    base_commit,
    head,
  };
  return { task: fields, frozen, startFrom, lease };
}

export function promptInput(state: TaskState): PromptInput {
  const { messages, yieldResults, notes, invalidVerdict } = state;
  const { body, accept, issue, plan, summary, reviews } = state.task;
  const input = stepInput(state);
  const task = { ...input.task, body, accept, issue, plan, summary, reviews: reviews.slice(-1) };
  return { ...input, task, messages, yieldResults, notes, invalidVerdict };
}

/** How an agent run relates to the earlier ones. */
export type Continuity = 'first' | 'hand_over' | 'unbriefed' | 'briefed';

export interface Workspace {
  /** Differs each time that `setup` is needed, so that it runs once for each. */
  worktreeGeneration: string;
  base: string;
}

// The options that `task add`, `schedule add` and `intake add` share. Their schema is in `operations/task-options.ts`.

import { type Command, InvalidArgumentError, Option } from 'commander';
import type { TaskLimits } from '../domain/quota/budget';
import type { GivenTaskOptions, TaskOptions } from '../operations/task-options';
import { integer, repeated } from './action';

export interface TextOptions {
  body?: string;
  bodyFile?: string;
  accept?: string[];
}
export interface ProfileOptions {
  developer?: string;
  reviewer?: string;
}
export interface LimitOptions {
  maxCost?: number;
  maxTokens?: number;
}
export interface TaskFlags extends TextOptions, ProfileOptions, LimitOptions {
  at?: string;
  priority?: TaskOptions['priority'];
  attach?: string[];
  base?: string;
  branch?: string;
  maxRounds?: number;
  plan?: boolean;
  after?: string[];
  deliver?: TaskOptions['deliver'];
  autoMerge?: boolean;
}

export const withText = (command: Command): Command =>
  command
    .addOption(new Option('--body <text>', 'what to do, in full').conflicts('bodyFile'))
    .option('--body-file <file>', 'the same from a file, or - for standard input')
    .option('--accept <text>', 'an acceptance criterion; may be repeated', repeated);

export const withProfiles = (command: Command): Command =>
  command
    .option('--developer <profile>', 'the agent that does the work')
    .option('--reviewer <profile>', 'the agent that reviews it');

function dollars(text: string): number {
  const amount = text.trim().replace(/^\$/, '');
  if (/^(?:\d+\.?\d*|\.\d+)$/.test(amount) && Number(amount) > 0) return Number(amount);
  throw new InvalidArgumentError('Give an amount of US dollars above 0, such as 5 or 2.50.');
}

export const withLimits = (command: Command): Command =>
  command
    .option('--max-cost <usd>', 'the most that it may cost, with the tasks that it adds', dollars)
    .option('--max-tokens <n>', 'the most tokens that they may use', integer(1));

export const limitsOf = ({ maxCost, maxTokens }: LimitOptions): TaskLimits => ({
  max_cost: maxCost,
  max_tokens: maxTokens,
});

export const withTaskOptions = (command: Command): Command =>
  withLimits(withProfiles(withText(command)))
    .option('--at <time>', 'do not start before this, such as 22:00 or "tomorrow 9am"')
    .option('--priority <priority>', 'low, normal, high, or spare: only on quota that would otherwise expire')
    .option(
      '--attach <file>',
      'a screenshot or log for the agents to read; may be repeated, up to 25 MB in all',
      repeated,
    )
    .option('--base <branch>', 'start from this branch or commit (default: the one checked out)')
    .option('--branch <name>', 'a name for the new branch (default: layby/ID)')
    .option('--max-rounds <n>', 'rounds of review before a person is asked (default: 3)', integer(1, 100))
    .option('--plan', 'have a plan approved first')
    .option('--after <id>', 'wait for that task and start from its work; may be repeated', repeated)
    .option(
      '--deliver <how>',
      'end as a `branch` (the default), `land` on the local base, or merge a pull request: `pr`',
    )
    .option('--auto-merge', 'deliver a pull request, and merge it without asking once it is green')
    .option('--no-auto-merge', 'ask before the merge, whatever layby.yaml says');

export async function textOf({ body, bodyFile, accept }: TextOptions): Promise<{ body?: string; accept?: string[] }> {
  return { body: bodyFile === undefined ? body : await (await import('./body-file')).readBodyFile(bodyFile), accept };
}

/** The operation's input for the options of `withTaskOptions`. */
export async function taskOptionsOf(flags: TaskFlags): Promise<GivenTaskOptions> {
  return {
    ...(await textOf(flags)),
    attach: flags.attach && (await (await import('./given-files')).readAttachments(flags.attach)),
    base: flags.base,
    branch: flags.branch,
    developer: flags.developer,
    reviewer: flags.reviewer,
    max_rounds: flags.maxRounds,
    plan: flags.plan,
    at: flags.at,
    priority: flags.priority,
    ...limitsOf(flags),
    after: flags.after,
    deliver: flags.deliver,
    auto_merge: flags.autoMerge,
  };
}

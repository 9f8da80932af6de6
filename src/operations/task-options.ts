// What can be said about a new task, wherever it comes from: `task add`, a backlog's entry, a schedule or an intake.

import { z } from 'zod';
import { count, name, word } from '../config/fields';
import { moment, taskLimits, taskPriority } from '../config/quota';
import { ATTACHMENT_LIMITS } from '../domain/task/attached-files';
import { branchNameProblem } from '../domain/task/branch-name';
import { DELIVERIES, TEXT_LIMITS } from '../domain/task/task';
import { id } from './operation';

const text = (maxLength: number): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .refine((value) => !value.includes('\0'), 'it holds a NUL character, so it is not UTF-8 text')
    .overwrite((value) => value.replace(/\r\n?/g, '\n').trim());
export const nonEmptyText = (maxLength: number): z.ZodString =>
  text(maxLength).refine((value) => value !== '', 'must not be empty');

export const title = nonEmptyText(TEXT_LIMITS.title);
export const body = text(TEXT_LIMITS.body);
export const accept = z
  .array(nonEmptyText(TEXT_LIMITS.criterion))
  .max(TEXT_LIMITS.criteria)
  .describe('Acceptance criteria');
export const profiles = {
  developer: name.optional().describe('A profile'),
  reviewer: name.optional().describe('A profile'),
};

const fileName = nonEmptyText(4096);
export const givenFile = z.union(
  [
    z
      .string()
      .min(1)
      .max(4096)
      .refine((path) => !path.includes('\0'), 'it holds a NUL character'),
    z.strictObject({ name: fileName, text: z.string() }),
    z.strictObject({ name: fileName, base64: z.base64() }),
  ],
  'give a path, or a name with text or base64',
);
export type GivenFile = z.output<typeof givenFile>;

const branch = nonEmptyText(1000).superRefine((value, context) => {
  const message = branchNameProblem(value);
  if (message) context.addIssue({ code: 'custom', message });
});

/**
 * Schedules and intakes store these as parsed, in JSON, and use them days later. So what depends on the moment,
 * such as the next "22:00", stays text here and is worked out in `makeTask`.
 */
export const taskOptions = {
  body: body.default(''),
  accept: accept.default([]),
  attach: z
    .array(givenFile)
    .max(ATTACHMENT_LIMITS.files)
    .default([])
    .describe('Files for every role to read: a path, or a name with the content. Inside a task, only the content'),
  base: nonEmptyText(1000).optional().describe('The branch or commit to start from'),
  branch: branch.optional().describe("A name for the task's new branch"),
  ...profiles,
  max_rounds: count(100).optional(),
  plan: z.boolean().default(false).describe('Have a plan approved by a person first'),
  after: z.array(id).max(50).default([]).describe('Tasks to wait for and start from'),
  deliver: word(DELIVERIES)
    .optional()
    .describe('End as a branch, landed on the local base, or as a merged pull request'),
  auto_merge: z.boolean().optional().describe('Merge the pull request without asking a person'),
  at: moment.optional().describe('Do not start before this time, such as 22:00'),
  priority: taskPriority.optional().describe('`spare` runs only on quota that would otherwise expire'),
  ...taskLimits,
};

export type TaskOptions = z.output<z.ZodObject<typeof taskOptions>>;
export type GivenTaskOptions = z.input<z.ZodObject<typeof taskOptions>>;

import { z } from 'zod';
import { count, duration, word } from '../config/fields';
import { taskLimits } from '../config/quota';
import type { Diffstat } from '../domain/landing/review';
import type { FailingOrder } from '../domain/orders/order';
import { ALL_CHOICES, type InboxItem, TASK_STATUSES, type Task, type TaskRow, TEXT_LIMITS } from '../domain/task/task';
import { described, id, type Operation, repo } from './operation';
import { accept, body, givenFile, nonEmptyText, profiles, taskOptions, title } from './task-options';

const note = nonEmptyText(TEXT_LIMITS.note).describe('A note for the agent');

export const oneTask = z.object({ task_id: z.string(), task: described<Task>('The task') });

const idOrIds = {
  id: id.optional(),
  ids: z.array(id).max(1000).optional().describe('Several tasks, in place of `id`'),
};
const namesTask = (input: { id?: string; ids?: string[] }): boolean => Boolean(input.id ?? input.ids?.length);
const NO_ID = { path: ['id'], error: 'is required' };
const severalTasks = oneTask.extend({
  task_ids: z.array(z.string()).describe('Every task that was named; `task` is the first'),
  tasks: described<TaskRow[]>('Each of them'),
});

export const taskOperations = {
  'task add': {
    description:
      "Start a task in the caller's repository: a developer agent, the check and a reviewer, on a branch of its own.",
    agent: true,
    input: z.strictObject({
      title: title
        .optional()
        .describe("Required without `issues` or `from`; with one issue, it replaces the issue's own"),
      ...taskOptions,
      from: givenFile.optional().describe('A backlog in Markdown or YAML; all of its tasks are added, or none'),
      issues: z
        .array(z.union([nonEmptyText(500), z.int().transform(String)]))
        .max(100)
        .default([])
        .describe('GitHub numbers or Linear ids; each becomes a task'),
    }),
    output: oneTask.extend({
      task_ids: z.array(z.string()).describe('Every task added; `task` is the first'),
      tasks: described<Pick<Task, 'id' | 'title' | 'branch' | 'after'>[]>('The same tasks, in brief'),
    }),
  },
  'task list': {
    description: 'Tasks, oldest first.',
    agent: true,
    reads: true,
    input: z.strictObject({
      status: word(TASK_STATUSES).optional(),
      repo,
      finished: z.int().min(0).optional().describe('Give only this many of the latest finished tasks'),
    }),
    output: z.object({ tasks: described<TaskRow[]>('The tasks'), total: z.number() }),
  },
  'task show': {
    description: 'One task, with its events, reviews and usage.',
    agent: true,
    reads: true,
    input: z.strictObject({ id }),
    output: oneTask,
  },
  'task wait': {
    description: 'Wait until a task is done, is closed or needs a person.',
    waits: true,
    reads: true,
    input: z.strictObject({ id, timeout: duration.optional() }),
    output: oneTask,
  },
  'task logs': {
    description: "A page of what a task's agents and scripts have printed, as readable steps.",
    agent: true,
    reads: true,
    input: z.strictObject({
      id,
      cursor: z.string().max(100).optional().describe('The `next_cursor` of the page before'),
      tail: z.boolean().default(false).describe('Without a cursor, start near the end'),
      follow: z.boolean().default(false).describe('If there is nothing new, wait up to 20 s for it'),
      max_bytes: count(2 ** 20)
        .default(2 ** 20)
        .describe('About how large a page may be'),
    }),
    output: z.object({ lines: z.array(z.string()), next_cursor: z.string(), more: z.boolean(), finished: z.boolean() }),
  },
  'task diff': {
    description: "A task's changes against its base.",
    agent: true,
    reads: true,
    input: z.strictObject({
      id,
      stat: z.boolean().default(false).describe('Give `diffstat` in place of `diff`'),
      max_bytes: count(32 * 2 ** 20).default(2 ** 20),
    }),
    output: z.object({
      task_id: z.string(),
      diff: z.string(),
      diffstat: described<Diffstat>('The changed lines, by file').optional(),
      truncated: z.boolean(),
    }),
  },
  'task cancel': {
    description: 'Close a task. Its work stays on its branch.',
    despiteConfig: true,
    input: z.strictObject(idOrIds).refine(namesTask, NO_ID),
    output: severalTasks.extend({ closing: z.boolean().optional().describe('It is not closed yet, but will be') }),
  },
  'task park': {
    description: 'Hand a waiting task to a person, so that it can be edited, swapped and resumed.',
    input: z.strictObject({
      id,
      now: z.boolean().default(false).describe('Stop a running agent first, keeping its work'),
    }),
    output: oneTask,
  },
  'task say': {
    description:
      "Correct a task's developer while it works. It hears the note after its present command; work that has moved on goes back to it.",
    input: z.strictObject({
      id,
      text: note,
      now: z.boolean().default(false).describe('End the running command, check or review, and go on with the note'),
    }),
    output: oneTask,
  },
  'task edit': {
    description: 'Change the text of a parked task.',
    input: z
      .strictObject({ id, title: title.optional(), body: body.optional(), accept: accept.optional() })
      .refine(
        (input) => (input.title ?? input.body ?? input.accept) !== undefined,
        'give a title, a body or acceptance criteria',
      ),
    output: oneTask,
  },
  'task swap': {
    description: 'Give a task another developer or reviewer, keeping its worktree, branch and round.',
    input: z
      .strictObject({ id, ...profiles })
      .refine((input) => input.developer ?? input.reviewer, 'give a developer or a reviewer'),
    output: oneTask,
  },
  'task resume': {
    description: 'Have a parked or waiting task try at once, optionally with a higher budget.',
    input: z.strictObject({ ...idOrIds, note: note.optional(), ...taskLimits }).refine(namesTask, NO_ID),
    output: severalTasks,
  },
  'task resolve': {
    description: "Answer a task's open action with one of its choices.",
    input: z.strictObject({
      id,
      choice: word(ALL_CHOICES),
      note: note.optional(),
      opened_at: z.string().max(40).optional().describe('Refuse unless the open action is still the one opened then'),
    }),
    output: oneTask,
  },
  'task reopen': {
    description: 'Give a finished task another round.',
    input: z.strictObject({ id, note }),
    output: oneTask,
  },
  inbox: {
    description: 'Everything that waits for a person, with the choices.',
    reads: true,
    input: z.strictObject({ repo }),
    output: z.object({
      inbox: described<InboxItem[]>('The open actions, oldest first'),
      failing: described<FailingOrder[]>('Schedules and intakes that cannot add tasks'),
      to_review: z.number().describe('How many finished tasks have not landed'),
    }),
  },
} satisfies Record<string, Operation>;

import { z } from 'zod';
import { cronLine } from '../config/cron';
import { count, name, word } from '../config/fields';
import type { IntakeReport, ScheduleReport } from '../domain/orders/order';
import { described, type Operation } from './operation';
import { nonEmptyText, taskOptions, title } from './task-options';

const byName = z.strictObject({ name });
const oneSchedule = z.object({ schedule: described<ScheduleReport>('The schedule') });
const oneIntake = z.object({ intake_id: z.string(), intake: described<IntakeReport>('The intake') });
const label = nonEmptyText(100).refine((text) => !/\p{Cc}/u.test(text), 'give one line');

export const scheduleOperations = {
  'schedule add': {
    description:
      "Add a task in the caller's repository at each time of a cron line, unless the last one is still open.",
    input: z.strictObject({ name, cron: cronLine.describe('Five fields, in local time'), title, ...taskOptions }),
    output: oneSchedule,
  },
  'schedule list': {
    description: "This host's schedules, each with its next run and its last.",
    reads: true,
    input: z.strictObject({}),
    output: z.object({ schedules: described<ScheduleReport[]>('The schedules') }),
  },
  'schedule pause': {
    description: 'Keep a schedule from firing.',
    despiteConfig: true,
    input: byName,
    output: oneSchedule,
  },
  'schedule resume': { description: 'Let a paused schedule fire again.', input: byName, output: oneSchedule },
  'schedule run': {
    description: 'Fire a schedule now, even a paused one.',
    input: byName,
    output: oneSchedule.extend({
      task_id: z.string(),
      skipped: z.boolean().describe('The last task is still open, and `task_id` is that one'),
    }),
  },
  'schedule remove': {
    description: 'Remove a schedule. Its tasks stay.',
    despiteConfig: true,
    input: byName,
    output: z.object({ name: z.string() }),
  },
} satisfies Record<string, Operation>;

export const intakeOperations = {
  'intake add': {
    description: "Turn each issue to which a writer applies a label into a task in the caller's repository, once.",
    input: z.strictObject({
      label,
      tracker: word(['github', 'linear']).optional().describe('`github`, unless a team is given'),
      team: z
        .string()
        .regex(/^[A-Za-z\d]{1,10}$/, "give the team's key, such as ENG")
        .optional()
        .describe("Only this Linear team's issues"),
      max_open: count(100).default(3).describe('How many of its tasks may be open at once'),
      ...taskOptions,
    }),
    output: oneIntake,
  },
  'intake list': {
    description: "This host's intakes, with the issues that wait and those that do not count.",
    reads: true,
    input: z.strictObject({}),
    output: z.object({ intakes: described<IntakeReport[]>('The intakes') }),
  },
  'intake remove': {
    description: 'Remove an intake. Its tasks stay.',
    despiteConfig: true,
    input: z.strictObject({ id: label.describe('Its id or its label') }),
    output: z.object({ intake_id: z.string(), label: z.string() }),
  },
} satisfies Record<string, Operation>;

// Settings and options that say when agents may run, and how much they may spend.
import { z } from 'zod';
import { LaybyError } from '../domain/errors';
import { parseTimeOfDay, UTC } from '../domain/quota/clock';
import { holdOn, type ProfileRules, UNKNOWN } from '../domain/quota/hold';
import { parseHoursRange } from '../domain/quota/hours';
import { parseMoment } from '../domain/quota/moment';
import { TASK_PRIORITIES } from '../domain/task/task';
import { DAY } from '../domain/time';
import { count, word } from './fields';

/** A zod transform from a parser that throws for bad input. */
const parsedBy =
  <In, Out>(parse: (input: In) => Out): ((input: In, context: z.RefinementCtx) => Out) =>
  (input, context) => {
    try {
      return parse(input);
    } catch (error) {
      if (!(error instanceof LaybyError)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
      return z.NEVER;
    }
  };

const phrase = z.string().max(200);
const HOURS_HINT = 'write 22:00-07:00, or a list such as ["mon-fri 22:00-07:00", "sat,sun 00:00-24:00"]';

export const hours = z
  .union([phrase, z.array(phrase).max(100)], HOURS_HINT)
  .refine((given) => !Array.isArray(given) || given.length > 0, 'an empty list never opens; remove it, or add a range')
  .transform(parsedBy((given) => [given].flat().map(parseHoursRange)));

export const timeOfDay = phrase.transform(parsedBy((text) => parseTimeOfDay(text) % DAY));

const PERCENT = 'give a percentage from 1 to 100, without the sign';
const percent = z.number(PERCENT).min(1, PERCENT).max(100, PERCENT);

export const pauseAt = z.union(
  [percent, z.strictObject({ five_hour: percent.optional(), seven_day: percent.optional() })],
  {
    error: ({ input }) =>
      typeof input === 'object' ? `use five_hour and seven_day, and for each ${PERCENT}` : PERCENT,
  },
);

/** Whether `fresh_at` leaves any of the hours. */
export const everOpens = (rules: ProfileRules): boolean =>
  holdOn({ ...rules, zone: UTC, profile: '', runtime: 'command', readings: [], budgets: [] }, 0)?.start !== UNKNOWN;

/** It stays text, since a schedule works it out anew at each firing. */
export const moment = phrase.transform(
  parsedBy((text) => {
    parseMoment(text, Date.now(), UTC);
    return text;
  }),
);

const DOLLARS = 'give an amount of US dollars above 0, such as 5 or 2.50';
export const dollars = z.number(DOLLARS).min(1e-6, DOLLARS).max(1e9, DOLLARS);
export const tokens = count(1e15);

export const taskPriority = word(TASK_PRIORITIES);

export const taskLimits = {
  max_cost: dollars.optional().describe('The most that it and the tasks it adds may cost, in US dollars'),
  max_tokens: tokens.optional().describe('The most tokens that they may use'),
};

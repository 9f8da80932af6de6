// Schemas shared by the YAML files and the operations.
import { z } from 'zod';
import { clip } from '../domain/text';
import { parseDuration } from '../domain/time';

const DURATION_HINT = 'write 90, 90s, 15m, 72h, 3d or 1h30m';

/** A duration as users write it; the parsed value is milliseconds. */
export const duration = z.union([z.string(), z.number()], DURATION_HINT).transform((value, context) => {
  const ms = parseDuration(String(value));
  if (ms !== undefined) return ms;
  const message = `"${clip(String(value), 60)}" is not a duration; ${DURATION_HINT}`;
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
});

/** The name of a pool, lock, profile, stack, slot or host. It appears in workflow ids and paths. */
export const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'a name is 1 to 64 letters, digits, dots, dashes or underscores');

/** One of a fixed set of words, in any letter case. */
export const word = <const T extends readonly [string, ...string[]]>(
  words: T,
): z.ZodPreprocess<z.ZodEnum<{ [W in T[number]]: W }>> =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(words));

export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "a variable's name is letters, digits and underscores");
export const variables = z.record(variableName, z.string());

export function count(max: number, min = 1): z.ZodNumber {
  const rule = `give a whole number from ${min} to ${max}`;
  return z.int(rule).min(min, rule).max(max, rule);
}

/** An event's type or a chat channel. It has no comma or space, so that it can be used in a condition. */
export const topic = z
  .string()
  .regex(
    /^[\p{L}\p{N}_#@][\p{L}\p{N}_#@.:/-]{0,127}$/u,
    'give up to 128 letters, digits and the marks . _ - : / # @, with no space',
  );
export const subject = z.string().trim().min(1).max(500);

// Validates user input, with messages that say what was given and what is allowed.
import type { z } from 'zod';
import type { InputProblem } from '../domain/errors';
import { clip, either } from '../domain/text';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys with values',
  record: 'keys with values',
};
const UNITS: Record<string, string> = { string: ' characters', array: ' items' };

/** Values under these keys may be secret, and an error may be logged or shown to an agent. */
const SECRET = /(^|\.)(env|args|webhook|api_key_env)(\.|$)|^(notify)?$/;

/** The default message for an issue whose schema defines none. */
function ruleOf(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `give ${KINDS[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `use ${either(issue.values.map(String))}`;
    case 'invalid_union':
      return either(issue.errors.map(([first]) => first?.message ?? '')).replace(/(?<=.)give /g, '');
    case 'too_big':
      return `it is over the limit of ${issue.maximum}${UNITS[issue.origin] ?? ''}`;
    case 'too_small':
      if (issue.origin in UNITS) return 'must not be empty';
      return `give ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return `unknown key; ${known.length > 0 ? `use ${either(known)}` : 'remove it'}`;
    }
    default:
      return undefined;
  }
}

export const valueAt = (data: unknown, path: PropertyKey[]): unknown =>
  path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], data);

function describeValue(value: unknown, path: PropertyKey[]): string {
  if (Array.isArray(value)) return 'a list';
  if (value && typeof value === 'object') return 'a set of keys';
  if (SECRET.test(path.join('.'))) return 'this value';
  return typeof value === 'string' ? JSON.stringify(clip(value, 60)) : String(value);
}

function problemOf(issue: z.core.$ZodIssue, data: unknown, parentPath: PropertyKey[] = []): InputProblem {
  const { code, message } = issue;
  const path = [...parentPath, ...issue.path] as InputProblem['path'];
  if (code === 'unrecognized_keys') return { path: [...path, ...issue.keys.slice(0, 1)], text: message };
  if (code === 'invalid_key') return { path, text: issue.issues[0]?.message ?? message };
  // For a union, report on the member whose shape the value has.
  const closestIssue = code === 'invalid_union' && issue.errors.flat().find((inner) => inner.path.length > 0);
  if (closestIssue) return problemOf(closestIssue, data, path);

  const value = valueAt(data, path);
  if (value === undefined) return { path, text: `it is missing; ${message}` };
  const quoted = code === 'invalid_type' && /^"(\d+|true|false)"$/.test(describeValue(value, path));
  if (quoted) return { path, text: `${describeValue(value, path)} is text; ${message}, without quotes` };
  const isObjectRule = code === 'custom' && typeof value === 'object';
  const isSelfContained = /^("|it |this |must not be empty)/.test(message);
  return {
    path,
    text: isObjectRule || isSelfContained ? message : `${describeValue(value, path)} is not allowed; ${message}`,
  };
}

/** The parsed value, or else its problems. An unknown key comes first, since it often explains a missing one. */
export function validate<T>(
  schema: z.ZodType<T>,
  data: unknown,
): { value: T; problems?: undefined } | { problems: [InputProblem, ...InputProblem[]] } {
  const result = schema.safeParse(data, { error: ruleOf });
  if (result.success) return { value: result.data };
  const isUnknown = ({ code }: z.core.$ZodIssue): number => Number(code === 'unrecognized_keys');
  const issues = result.error.issues.toSorted((a, b) => isUnknown(b) - isUnknown(a)).slice(0, 3);
  return { problems: issues.map((issue) => problemOf(issue, data)) as [InputProblem, ...InputProblem[]] };
}

import { LaybyError } from '../errors';
import { oneLine } from '../text';

export interface ConditionText {
  kind: string;
  /** A key that was followed by `>=` keeps it, as in `slots>=`. */
  pairs: Record<string, string>;
}

export const badCondition = (text: string, problem: string): LaybyError =>
  new LaybyError('invalid', `"${oneLine(text, 80)}": ${problem}.`, {
    code: 'INVALID_CONDITION',
    recovery: 'layby wait --help',
  });

export const kindOf = (text: string): string => (text.split(':')[0] as string).trim().toLowerCase();

// A comma that no key follows belongs to the value. A bare `slots` is what a shell leaves of an unquoted `slots>=1`.
const BEFORE_KEY = /,(?=\s*[\w-]+\s*>?=|slots$)/;

/** Splits `kind:key=value,key>=value`. */
export function parseCondition(text: string): ConditionText {
  const rest = text.includes(':') ? text.slice(text.indexOf(':') + 1).trim() : '';
  const pairs = new Map<string, string>();
  for (const part of rest === '' ? [] : rest.split(BEFORE_KEY)) {
    const [, name, bound, value] = /^\s*([\w-]+)\s*(>?)=(.*)$/s.exec(part) ?? [];
    if (name === undefined || !value?.trim()) {
      throw badCondition(text, `"${oneLine(part, 40)}" is not key=value; in a shell, quote a condition that has >=`);
    }
    const key = name.toLowerCase() + (bound ? '>=' : '');
    if (pairs.has(key)) throw badCondition(text, `"${key}" is given twice`);
    pairs.set(key, value.trim());
  }
  return { kind: kindOf(text), pairs: Object.fromEntries(pairs) };
}

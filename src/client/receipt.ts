import type { Failure } from '../domain/errors';
import { helpFor } from '../domain/symptoms';
import { clip, toJson } from '../domain/text';

export type Outcome = 'ok' | 'queued' | 'timeout' | 'interrupted' | 'error';

export interface Receipt {
  schema_version: 1;
  command: string;
  outcome: Outcome;
  [field: string]: unknown;
}

export const receiptOf = (command: string, fields: object): Receipt => {
  const { outcome = 'ok' } = fields as { outcome?: Outcome };
  return { schema_version: 1, command, ...fields, outcome };
};

export function failureReceipt(command: string, failure: Failure): Receipt {
  const { kind, code = kind.toUpperCase(), message: error, recovery, fields } = failure;
  const outcome = kind === 'deadline' ? 'timeout' : kind === 'yielded' ? 'queued' : 'error';
  return { schema_version: 1, command, outcome, code, error, recovery, help: helpFor(failure), ...fields };
}

const FIXED =
  /^(schema_version|command|outcome|code|truncated|next_cursor|exit_code|state|ticket|may_still_apply|\w+_id)$/;
const KEPT = /^(error|recovery|check|incident|stale\w*|capacity_source\w*)$/;

/** Halves the lists and long texts in a value. */
function shrink(value: unknown, name?: string): unknown {
  // It is the end of a log that says how things went.
  if (typeof value === 'string' && name === 'log_tail') return value.slice(-Math.max(40, value.length >> 1));
  if (typeof value === 'string') return clip(value, Math.max(40, value.length >> 1));
  // Tasks are listed oldest first, and the newest matter most.
  if (Array.isArray(value) && name === 'tasks' && value.length > 1) return value.slice(value.length >> 1);
  if (Array.isArray(value))
    return value.length > 1 ? value.slice(0, value.length >> 1) : value.map((item) => shrink(item));
  if (!value || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, shrink(inner, key)]));
}

/** A receipt of at most `maxBytes`. Details are shortened and then dropped, largest first; the essentials only shortened. */
export function fitReceipt(whole: Receipt, maxBytes: number): Receipt {
  // A field can be a megabyte long, so each is measured once.
  const sizes = new Map<unknown, number>();
  const size = (value: unknown): number => {
    if (!sizes.has(value)) sizes.set(value, Buffer.byteLength(toJson(value ?? null)));
    return sizes.get(value) as number;
  };
  const total = (fields: Receipt): number =>
    Object.entries(fields).reduce(
      (sum, [key, value]) => sum + (value === undefined ? 0 : size(key) + size(value) + 2),
      1,
    );
  if (total(whole) < maxBytes) return whole;
  const receipt: Receipt = { ...whole, truncated: true };
  const spent = new Set<string>();
  while (total(receipt) >= maxBytes) {
    const open = Object.keys(receipt).filter((key) => !FIXED.test(key) && !spent.has(key));
    const details = open.filter((key) => !KEPT.test(key));
    const [largest] = (details.length > 0 ? details : open).sort((a, b) => size(receipt[b]) - size(receipt[a]));
    if (largest === undefined) break;
    // Half an address or half a list of ports would be wrong, not short.
    const smaller = largest === 'connection' ? receipt[largest] : shrink(receipt[largest], largest);
    if (size(smaller) < size(receipt[largest])) receipt[largest] = smaller;
    else if (!KEPT.test(largest)) delete receipt[largest];
    else spent.add(largest);
  }
  return receipt;
}

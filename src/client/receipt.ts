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

const FIXED_FIELDS =
  /^(schema_version|command|outcome|code|truncated|next_cursor|exit_code|state|ticket|may_still_apply|\w+_id)$/;
const ESSENTIAL_FIELDS = /^(error|recovery|check|incident|stale\w*|capacity_source\w*)$/;

/** Halves the lists and long texts in a value. */
function shrink(value: unknown, name?: string): unknown {
  // The end of a log matters most.
  if (typeof value === 'string' && name === 'log_tail') return value.slice(-Math.max(40, value.length >> 1));
  if (typeof value === 'string') return clip(value, Math.max(40, value.length >> 1));
  // Tasks are listed oldest first, and the newest matter most.
  if (Array.isArray(value) && name === 'tasks' && value.length > 1) return value.slice(value.length >> 1);
  if (Array.isArray(value))
    return value.length > 1 ? value.slice(0, value.length >> 1) : value.map((item) => shrink(item));
  if (!value || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, shrink(inner, key)]));
}

/** Fits a receipt in `maxBytes`: shortens, then drops details, largest first. Essentials are only shortened. */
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
  const exhausted = new Set<string>();
  while (total(receipt) >= maxBytes) {
    const shrinkable = Object.keys(receipt).filter((key) => !FIXED_FIELDS.test(key) && !exhausted.has(key));
    const details = shrinkable.filter((key) => !ESSENTIAL_FIELDS.test(key));
    const [largest] = (details.length > 0 ? details : shrinkable).sort((a, b) => size(receipt[b]) - size(receipt[a]));
    if (largest === undefined) break;
    // A truncated address or port list would be wrong, so `connection` is never shortened.
    const smaller = largest === 'connection' ? receipt[largest] : shrink(receipt[largest], largest);
    if (size(smaller) < size(receipt[largest])) receipt[largest] = smaller;
    else if (!ESSENTIAL_FIELDS.test(largest)) delete receipt[largest];
    else exhausted.add(largest);
  }
  return receipt;
}

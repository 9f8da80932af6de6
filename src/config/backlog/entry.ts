// A backlog's entry as it is written, whichever the format.

export interface Field {
  /** As `fieldKey` gives it. */
  key: string;
  value: unknown;
  line: number;
}

export interface WrittenEntry {
  line: number;
  done?: boolean;
  fields: Field[];
}

const SYNONYMS = new Map<string, string>([
  ['id', 'name'],
  ...['depends', 'depends_on', 'dependencies', 'blocked_by', 'needs', 'requires'].map((key) => [key, 'after'] as const),
  ['attachments', 'attach'],
]);

/** `Max rounds`, `max-rounds` and `max_rounds` are one key. */
export function fieldKey(written: string): string {
  const key = written.trim().toLowerCase().replace(/[ -]+/g, '_');
  return SYNONYMS.get(key) ?? key;
}

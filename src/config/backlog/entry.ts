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

const SYNONYMS = new Map([
  ['id', 'name'],
  ['depends_on', 'after'],
  ['needs', 'after'],
  ['attachments', 'attach'],
]);

/** `Max rounds`, `max-rounds` and `max_rounds` are one key. */
export function fieldKey(written: string): string {
  const key = written.trim().toLowerCase().replace(/[ -]+/g, '_');
  return SYNONYMS.get(key) ?? key;
}

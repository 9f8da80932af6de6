// Reads a backlog: tasks in Markdown or YAML, each with any of the options of `task add`.
import { extname } from 'node:path';
import { z } from 'zod';
import { BACKLOG_LIMITS, type BacklogItem, backlogError } from '../../domain/task/backlog';
import { either, oneLine } from '../../domain/text';
import { validate } from '../validate';
import { type Field, fieldKey, type WrittenEntry } from './entry';
import { markdownEntries } from './markdown';
import { yamlEntries } from './yaml';

/** The schema of each key that an entry may have, `title` among them. */
type Schemas = Record<string, z.ZodType>;

export interface BacklogEntry extends BacklogItem {
  /** Only those that the entry sets. */
  options: Record<string, unknown>;
}

const YES_OR_NO = z.stringbool({ truthy: ['true', 'yes', 'on'], falsy: ['false', 'no', 'off'] });
const NAME = z.string().trim().min(1).max(1000);
const OWN_KEYS: Schemas = { name: NAME, after: z.array(NAME).max(200), done: z.boolean() };

/** Windows PowerShell's `>` writes UTF-16. */
function decode(file: string, bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw backlogError(file, undefined, 'it is not UTF-8 text; save it as UTF-8');
  return text.replace(/\r\n?/g, '\n');
}

/** By the file's name, or else by its first line that is no comment. */
function isYaml(file: string, text: string, keys: string[]): boolean {
  const extension = extname(file).toLowerCase();
  if (['.yaml', '.yml', '.json'].includes(extension)) return true;
  if (['.md', '.markdown'].includes(extension)) return false;
  const first = text.split('\n').find((line) => !/^(?:#|---$|$)/.test(line.trim())) ?? '';
  const firstKey = fieldKey(/^ *- +([\w-]+):/.exec(first)?.[1] ?? '');
  return /^(?:tasks:|\[\s*(?:[{"]|$)|\{)/i.test(first) || (keys.includes(firstKey) && /^[ -]*title:/im.test(text));
}

/** Values are written as text, so one may stand for a list of one, a number, or yes or no. */
function readValue(file: string, { key, value, line }: Field, schema: z.ZodType): unknown {
  const asWritten = schema.safeParse(value);
  if (asWritten.success) return asWritten.data;
  const others = typeof value === 'string' ? [[value], YES_OR_NO.safeParse(value).data, Number(value || 'none')] : [];
  // So that a message may quote the value, which it never does for a whole file.
  const underItsKey = z.object({ [key]: schema });
  const results = [value, ...others.filter((each) => each !== undefined)].map((each) =>
    validate(underItsKey, { [key]: each }),
  );
  const valid = results.find(({ problems }) => !problems);
  if (valid && !valid.problems) return valid.value[key];
  const isOfWrongType = /; give (?:a list|text|a number)|is text; |^a list is not/;
  const problems = results.flatMap(({ problems }) => problems?.[0].text ?? []);
  throw backlogError(file, line, `${key}: ${problems.find((text) => !isOfWrongType.test(text)) ?? problems[0]}`);
}

function entryOf(file: string, { line, done, fields }: WrittenEntry, schemas: Schemas): BacklogEntry {
  const values: Record<string, unknown> = {};
  const after: BacklogItem['after'] = [];
  for (const field of fields) {
    const { key } = field;
    if (!Object.hasOwn(schemas, key))
      throw backlogError(
        file,
        field.line,
        `"${oneLine(key, 60)}" is an unknown key; use ${either(Object.keys(schemas))}`,
      );
    const isListed = key === 'after' && typeof field.value === 'string';
    const written = isListed ? (field.value as string).replace(/^\[(.*)\]$/, '$1').split(',') : field.value;
    const value = readValue(file, { ...field, value: written }, schemas[key] as z.ZodType);
    if (key === 'after') after.push(...(value as string[]).map((name) => ({ name, line: field.line })));
    else if (!(key in values)) values[key] = value;
    else if (Array.isArray(value)) (values[key] as unknown[]).push(...value);
    else throw backlogError(file, field.line, `${key} is set twice for this task`);
  }
  // A list that was given on several lines may be too long as a whole.
  for (const [key, value] of Object.entries(values))
    if (Array.isArray(value)) readValue(file, { key, value, line }, schemas[key] as z.ZodType);
  const { title, name, done: marked, ...options } = values as Partial<BacklogItem>;
  if (!title) throw backlogError(file, line, 'this task has no title');
  return { line, title, name, done: done || marked, after, options };
}

export function readBacklog(file: string, bytes: Buffer, options: Schemas): BacklogEntry[] {
  const [text, schemas] = [decode(file, bytes), { ...options, ...OWN_KEYS }];
  if (text.split('\n').length > BACKLOG_LIMITS.lines)
    throw backlogError(file, undefined, `it is over the limit of ${BACKLOG_LIMITS.lines} lines`);
  const keys = Object.keys(schemas);
  const settings = keys.filter((key) => !['title', 'body', 'done'].includes(key));
  const entries = isYaml(file, text, keys) ? yamlEntries(file, text) : markdownEntries(file, text, settings);
  // Of a ticked entry only the name and the title matter.
  const needed = (entry: WrittenEntry): WrittenEntry =>
    entry.done ? { ...entry, fields: entry.fields.filter(({ key }) => key === 'name' || key === 'title') } : entry;
  return entries.map((entry) => entryOf(file, needed(entry), schemas));
}

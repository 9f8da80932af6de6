// A Markdown backlog's entries: a title, lines such as `after: api`, and the rest as the body.
import { acceptanceCriteria } from '../../domain/remote/issue';
import { TEXT_LIMITS } from '../../domain/task/task';
import { clip } from '../../domain/text';
import { type Field, fieldKey, type WrittenEntry } from './entry';
import { outlineOf, type Passage } from './outline';

const FRONT_MATTER = /^---\n\w[\w -]*:[\s\S]*?\n---$/m;
const LABELLED = /^\s*(?:[-*+]\s+)?(?:\*\*)?([a-z][a-z _-]{0,30}?)(?:\*\*)?:(?:\*\*)?[ \t]+(\S.*)/i;
const WORDS_WITH_COMMAS = /^[^\s,]+(?:,\s*[^\s,]+)*$/;
const IN_TITLE = /\(([^()]+)\)$/;

function fieldIn(text: string, line: number): Field | undefined {
  const [, key, value = ''] = LABELLED.exec(text) ?? [];
  return key ? { key: fieldKey(key), value: value.replaceAll('`', '').trim(), line } : undefined;
}

function withoutIndent(lines: string[]): string {
  const indent = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines.map((line) => line.slice(indent)).join('\n');
}

/** `settings` are the keys that a line may set. */
export function markdownEntries(file: string, whole: string, settings: string[]): WrittenEntry[] {
  // Blanked, so that the lines keep their numbers.
  const text = whole.replace(FRONT_MATTER, (found, offset) => (offset === 0 ? found.replace(/./g, '') : found));
  const lines = text.split('\n');
  const isSetting = (field: Field | undefined): field is Field => settings.includes(field?.key ?? '');
  const { passages, prose } = outlineOf(file, text, (line) => isSetting(fieldIn(line, 0)));

  /** As in `Add the page (name: page, after: api)`. */
  function titleFields({ title, line }: Passage): Field[] {
    const parts = IN_TITLE.exec(title)?.[1]?.split(/[,;](?=[\w -]{1,30}:\s)/) ?? [];
    const fields = parts.map((part) => fieldIn(part, line));
    const hasSettings = fields.length > 0 && fields.every(isSetting);
    return [
      { key: 'title', value: hasSettings ? title.replace(IN_TITLE, '') : title, line },
      ...(hasSettings ? fields : []),
    ];
  }

  return passages.map((passage) => {
    const { line, start, end, done } = passage;
    const [fields, rest] = [titleFields(passage), [] as string[]];
    const firstText = lines.slice(start, end).findIndex((each) => each.trim());
    let atTheTop = true;
    for (const [offset, text] of lines.slice(start, end).entries()) {
      const field = prose.has(start + offset) ? fieldIn(text, start + offset + 1) : undefined;
      atTheTop &&= field !== undefined || offset < firstText;
      // Further down, "After: the page loads" is a sentence.
      if (isSetting(field) && (atTheTop || WORDS_WITH_COMMAS.test(field.value as string))) fields.push(field);
      else rest.push(text);
    }
    const body = withoutIndent(rest);
    fields.push({ key: 'body', value: body, line });
    // A body that is too long is refused for that, without being searched.
    const criteria = body.length > TEXT_LIMITS.body ? [] : acceptanceCriteria(body).slice(0, TEXT_LIMITS.criteria);
    fields.push({ key: 'accept', value: criteria.map((criterion) => clip(criterion, TEXT_LIMITS.criterion)), line });
    return { line, done, fields };
  });
}

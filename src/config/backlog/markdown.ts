// A Markdown backlog's entries: a title, lines such as `after: api`, and the rest as the body.
import { acceptanceCriteria } from '../../domain/remote/issue';
import { backlogError, keyOf } from '../../domain/task/backlog';
import { TEXT_LIMITS } from '../../domain/task/task';
import { clip } from '../../domain/text';
import { type Field, fieldKey, type WrittenEntry } from './entry';
import { outlineOf, type Passage } from './outline';

const FRONT_MATTER = /^---\n\w[\w -]*:[\s\S]*?\n---$/m;
const LABELLED = /^\s*(?:[-*+>]\s+|#+ )?[*_]{0,2}([a-z][a-z _-]{0,30}?)[*_]{0,2}:(?!:|\/\/)(?:[*_]{1,2}(?=\s|$))?(.*)/i;
const ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+(\S.*)/;
const IN_TITLE = /\(([^()]+)\)$/;
/** These labels mean nothing but a dependency. "Requires: Node 20" is text. */
const DEPENDS = /^\W*(?:depends|blocked)/i;
/** As in "Show it. Depends on Add API." */
const IN_SENTENCE =
  /(?:^\W{0,20}|[.,;(–—-] ?)(?:this |it )?(?:depends on|blocked by|after(?=:|[^.,]*\)$)):? ([^()]{1,300})\)?$/i;
const TASK_ID = /^[a-f\d]{8}$/i;
const NONE = /^(?:none|n\/a|[-–—]|\[\])\.?$/i;

type TextField = Field & { value: string };

function fieldIn(text: string, line: number): TextField | undefined {
  const [, key, value = ''] = LABELLED.exec(text.replace(/^#+ (depends on|dependencies|blocked by)$/i, '$1:')) ?? [];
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
  const isSetting = (field: TextField | undefined): field is TextField =>
    settings.includes(field?.key ?? '') && (field?.value !== '' || ['after', 'attach', 'accept'].includes(field.key));
  const { passages, prose } = outlineOf(file, text, (line) => isSetting(fieldIn(line, 0)));
  const fieldAt = (index: number): TextField | undefined =>
    prose.has(index) ? fieldIn(lines[index] as string, index + 1) : undefined;

  /** As in `Add the page (name: page, after: api)`. */
  function titleFields({ title, line }: Passage): TextField[] {
    const parts = IN_TITLE.exec(title)?.[1]?.split(/[,;](?=[\w -]{1,30}:)/) ?? [];
    const fields = parts.map((part) => fieldIn(part, line));
    const hasSettings = fields.length > 0 && fields.every(isSetting);
    return [
      { key: 'title', value: hasSettings ? title.replace(IN_TITLE, '') : title, line },
      ...(hasSettings ? fields : []),
    ];
  }

  const known = new Set(
    [...passages.flatMap(titleFields), ...lines.flatMap((_, index) => fieldAt(index) ?? [])]
      .filter(({ key }) => key === 'title' || key === 'name')
      .map(({ value }) => keyOf(value)),
  );
  const isKnown = (name: string): boolean => known.has(keyOf(name)) || TASK_ID.test(name);
  /** A title may itself have a comma, an "and" or a full stop. */
  function namesIn(value: string): string[] {
    if (NONE.test(value)) return [];
    if (isKnown(value)) return [value];
    const bare = value.replace(/^[\s[*"'“]{1,9}|(?:\]\([^()]*\))?[\s\]*"'”.]{0,9}$/g, '');
    if (isKnown(bare)) return [bare];
    const parts = bare.split(bare.includes(',') ? /,(?: and )?/ : ' and ', 201);
    return parts.length > 1 ? parts.flatMap((part) => namesIn(part.trim())) : [bare];
  }

  /** The items of the list that follows a line such as `after:`. */
  function listUnder(label: number, end: number): { value: string; line: number }[] {
    const items = [];
    let least = (ITEM.exec(lines[label] as string)?.[1]?.length ?? -1) + 1;
    for (let index = label + 1; index < end; index++) {
      if (items.length === 0 && !lines[index]?.trim()) continue;
      const [, indent = '', value] = ITEM.exec(lines[index] as string) ?? [];
      if (!value || indent.length < least || isSetting(fieldAt(index))) break;
      least = indent.length;
      items.push({ value: value.replace(/^\[[ x]\] |`/gi, '').trim(), line: index + 1 });
    }
    return items;
  }

  function dependenciesInSentence(text: string, line: number): Field[] {
    const names = namesIn(IN_SENTENCE.exec(text)?.[1]?.replaceAll('`', '') ?? 'none');
    return names.some(isKnown) ? [{ key: 'after', value: names, line }] : [];
  }

  return passages.map((passage) => {
    const { line, start, end, done } = passage;
    const inTitle = titleFields(passage);
    const fields: Field[] = [...inTitle, ...dependenciesInSentence(inTitle[0]?.value ?? '', line)];
    const rest: string[] = [];
    const comparesWithBefore = lines.slice(start, end).some((each) => fieldIn(each, 0)?.key === 'before');
    let [atTheTop, belowOtherLabel] = [true, false];
    for (let index = start; index < end; index++) {
      const [text, field] = [lines[index] as string, fieldAt(index)];
      const values = !isSetting(field) ? [] : field.value ? [field] : listUnder(index, end);
      let isRead = values.length > 0 && (atTheTop || field?.key === 'name');
      // "Plan: rewrite it" is no yes or no.
      if (field?.key === 'plan' && field.value.includes(' ')) isRead = false;
      if (field?.key === 'after') {
        const mayBeText = /^\W*after/i.test(text)
          ? comparesWithBefore || (!atTheTop && values.some(({ value }) => / .*[.!?]$/.test(value)))
          : !DEPENDS.test(text) && !(atTheTop && /^\W*needs/i.test(text));
        isRead = values.length > 0 && (!mayBeText || values.some(({ value }) => namesIn(value).some(isKnown)));
      }
      if (field && isRead) {
        const { key } = field;
        if (belowOtherLabel && !done && (key === 'branch' || key === 'base')) {
          const rule = 'for an option, put it right under the title; for text, put a sentence above it';
          throw backlogError(file, field.line, `it is unclear whether this sets the task's ${key}; ${rule}`);
        }
        for (const { value, line } of values)
          fields.push({ key, value: key === 'after' ? namesIn(value) : value, line });
        index = (values.at(-1)?.line as number) - 1;
        continue;
      }
      rest.push(text);
      if (prose.has(index)) fields.push(...dependenciesInSentence(text.trim(), index + 1));
      // The top goes on over "Owner: Kim", and over blank lines between options.
      belowOtherLabel ||= field !== undefined;
      atTheTop &&= text.trim() ? Boolean(field?.value) : !belowOtherLabel;
    }
    const body = withoutIndent(rest);
    fields.push({ key: 'body', value: body, line });
    // A body that is too long is refused for that, without being searched.
    const criteria = body.length > TEXT_LIMITS.body ? [] : acceptanceCriteria(body).slice(0, TEXT_LIMITS.criteria);
    fields.push({ key: 'accept', value: criteria.map((criterion) => clip(criterion, TEXT_LIMITS.criterion)), line });
    return { line, done, fields };
  });
}

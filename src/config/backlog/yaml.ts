import { isMap, isNode, isScalar, isSeq, Lexer, visit } from 'yaml';
import { messageOf } from '../../domain/errors';
import { backlogError } from '../../domain/task/backlog';
import { parseYaml } from '../yaml-file';
import { fieldKey, type WrittenEntry } from './entry';

// The parser's time grows faster than the number of keys. A key with its value is about seven tokens.
const MAX_TOKENS = 50_000;
/** As in `Fix issue #12` and `Show the # of rows`, unlike `Fix it # a comment`. */
const HASH_IN_TEXT = /^[ \t]*#(?:[^\s#]| of )/;

function requireFewTokens(file: string, text: string): void {
  let count = 0;
  for (const _ of new Lexer().lex(text))
    if (++count > MAX_TOKENS) throw backlogError(file, undefined, 'it is over the limit of about 5,000 keys and items');
}

/** A list of tasks, alone or under `tasks`. Each is a title, or keys with values. Every value is read as text. */
export function yamlEntries(file: string, text: string): WrittenEntry[] {
  requireFewTokens(file, text);
  const { document, lineAt } = parseYaml(text, (line, problem) => backlogError(file, line, problem));
  const lineOf = (node: unknown): number | undefined =>
    isNode(node) && node.range ? lineAt(node.range[0]) : undefined;
  visit(document, {
    Scalar(place, node): void {
      const end = node.range?.[1] ?? 0;
      const isText = node.type === 'PLAIN' && (typeof node.value === 'string' || node.value === null);
      if (isText && HASH_IN_TEXT.test(text.slice(end, end + 100))) {
        const rule = 'put quotes around the whole text, or a space after the # if it is a comment';
        throw backlogError(file, lineAt(end), `YAML drops everything from the # on; ${rule}`);
      }
      if (place !== 'key' && node.value !== null) node.value = node.source;
    },
  });

  const root = document.contents;
  const pairs = isMap(root) ? root.items : [];
  const other = pairs.find(({ key }) => fieldKey(String(key)) !== 'tasks');
  const list = isMap(root) ? pairs[0]?.value : root;
  if (list == null || (isScalar(list) && list.value === null && !other)) return [];
  if (other || !isSeq(list))
    throw backlogError(file, lineOf(other?.key ?? list), 'give a list of tasks, alone or under the one key "tasks"');

  let values: unknown[];
  try {
    values = list.toJS(document);
  } catch (error) {
    throw backlogError(file, undefined, messageOf(error));
  }
  return list.items.map((node, index) => {
    const [value, line] = [values[index] ?? '', lineOf(node) ?? 1];
    const keyLines = new Map(isMap(node) ? node.items.map(({ key }) => [String(key), lineOf(key)]) : []);
    const written = typeof value === 'object' && !Array.isArray(value) ? value : { title: value };
    const fields = Object.entries(written).map(([key, value]) => ({
      key: fieldKey(key),
      value,
      line: keyLines.get(key) ?? line,
    }));
    return { line, fields: fields.filter(({ value }) => value !== null) };
  });
}

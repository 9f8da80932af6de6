import { existsSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { type Document, type ErrorCode, isMap, isNode, isScalar, Lexer, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { LaybyError, messageOf } from '../domain/errors';
import { readText } from '../system/files';
import { validate, valueAt } from './validate';

const MAX_FILE_BYTES = 256 * 1024;

/** What a web page or a word processor leaves in pasted text. */
const LOOKALIKES: [pattern: RegExp, problem: string][] = [
  [/[^\S \t\n]|\u200b/, 'this line has a non-breaking or other special space; type plain spaces'],
  [/^[‘’“”„]/, 'this line has curly quotes; type straight ones'],
  [/^```/, 'this is a Markdown fence; remove the lines of backticks'],
];

/** Plainer replacements for the parser's messages about YAML grammar. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put quotes around a value that has ": " in it',
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it, and the same indentation as its neighbours',
  MULTIPLE_DOCS: 'a second document starts here; remove the --- line',
};

/** Parses YAML, and throws what `refuse` makes of a mistake in its syntax. */
export function parseYaml(
  text: string,
  refuse: (line: number, problem: string) => Error,
): { document: Document; lineAt(offset: number): number } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  for (const [pattern, problem] of LOOKALIKES) {
    const offset = findUnquoted(text, pattern);
    if (offset !== undefined) throw refuse(lineAt(offset), problem);
  }
  const [syntax] = document.errors;
  if (syntax) throw refuse(lineAt(syntax.pos[0]), SYNTAX[syntax.code] ?? syntax.message);
  return { document, lineAt };
}

/** Reads and validates a YAML file; a missing one is empty. An error names the file, the line and the key. */
export function readYamlFile<T>(path: string, schema: z.ZodType<T>): T {
  const refuse = (where: string, problem: string): LaybyError =>
    new LaybyError('invalid', `${path}${where}: ${problem}.`, { code: 'INVALID_FILE' });

  let text: string;
  try {
    text = textOf(path);
  } catch (error) {
    throw refuse('', messageOf(error));
  }

  const { document, lineAt } = parseYaml(text, (line, problem) => refuse(`, line ${line}`, problem));
  let data: unknown;
  try {
    data = dataOf(document, schema);
  } catch (error) {
    throw refuse('', messageOf(error));
  }
  const result = validate(schema, data);
  if (!result.problems) return result.value;
  const [{ path: keys, text: problem }] = result.problems;
  throw refuse(`, line ${lineAt(offsetOf(document, keys))}`, `${keys.join('.') || 'the whole file'}: ${problem}`);
}

function textOf(path: string): string {
  const stat = statSync(path, { throwIfNoEntry: false });
  const misnamed = path.replace(/\.yaml$/, '.yml');
  if (!stat && existsSync(misnamed)) throw new Error(`there is no such file; rename ${basename(misnamed)} to it`);
  if (stat && !stat.isFile()) throw new Error('this is not a file');
  if (stat && stat.size > MAX_FILE_BYTES) throw new Error('the file is over the limit of 256 KB');
  const text = readText(path) ?? '';
  if (/[\0\ufffd]/.test(text)) throw new Error('the file is not UTF-8 text; save it as UTF-8');
  // The parser does not treat a lone carriage return as a line break.
  return text.replace(/\r\n?/g, '\n');
}

/** Where `pattern` first matches outside comments and quotes. */
function findUnquoted(text: string, pattern: RegExp): number | undefined {
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    // The lexer's own markers are not in the text.
    if (!text.startsWith(token, offset)) continue;
    if (!/^["'#]/.test(token) && pattern.test(token)) return offset + token.search(pattern);
    offset += token.length;
  }
  return undefined;
}

/** The document's values. Where text is wanted, `1.10`, `007` and `True` stay as they were written. */
function dataOf(document: Document, schema: z.ZodType): unknown {
  // A key with nothing after it, often a block whose lines are commented out, is an absent key.
  const read = (): unknown => document.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {};
  const data = read();
  visit(document, {
    Scalar(place, node): void {
      if (place !== 'key' && node.value !== null) node.value = node.source;
    },
  });
  const written = read();
  for (const issue of schema.safeParse(data).error?.issues ?? []) {
    const [parentPath, key] = [issue.path.slice(0, -1), issue.path.at(-1)];
    if (key !== undefined && issue.code === 'invalid_type' && issue.expected === 'string')
      Reflect.set(valueAt(data, parentPath) as object, key, valueAt(written, issue.path));
  }
  return data;
}

/** The offset of the key at `keys`, or else of its nearest ancestor. */
function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parentPath = keys.slice(0, -1);
  const parent = document.getIn(parentPath, true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === keys.at(-1))?.key
    : document.getIn(keys, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, parentPath);
}

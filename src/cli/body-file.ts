import { isUtf8 } from 'node:buffer';
import { LaybyError } from '../domain/errors';
import { TEXT_LIMITS } from '../domain/task/task';
import { readLimited } from '../system/read-limited';

/** The text of `--body-file`. */
export async function readBodyFile(path: string): Promise<string> {
  const refuse = (problem: string): LaybyError => new LaybyError('invalid', `--body-file ${path} ${problem}.`);
  const bytes = await readLimited(path === '-' ? process.stdin : path, 4 * TEXT_LIMITS.body, `--body-file ${path}`);
  if (!bytes) throw refuse(`is over the limit of ${TEXT_LIMITS.body} characters`);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse('is not UTF-8 text; save it as UTF-8');
  const text = new TextDecoder().decode(bytes);
  if (!text.trim()) throw refuse('is empty; put the task in it, or leave the option out');
  return text;
}

import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { LaybyError, messageOf } from '../domain/errors';
import { TEXT_LIMITS } from '../domain/task/task';

/** The text of `--body-file`. A pipe's size is not known in advance, so reading stops at the limit. */
export async function readBodyFile(path: string): Promise<string> {
  const refuse = (problem: string): LaybyError => new LaybyError('invalid', `--body-file ${path} ${problem}.`);
  const chunks: Buffer[] = [];
  let room = 4 * TEXT_LIMITS.body;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      room -= chunk.length;
      if (room < 0) break;
    }
  } catch (error) {
    throw refuse(`cannot be read (${messageOf(error)})`);
  }
  if (room < 0) throw refuse(`is over the limit of ${TEXT_LIMITS.body} characters`);
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse('is not UTF-8 text; save it as UTF-8');
  const text = new TextDecoder().decode(bytes);
  if (!text.trim()) throw refuse('is empty; put the task in it, or leave the option out');
  return text;
}

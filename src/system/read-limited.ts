import { createReadStream } from 'node:fs';
import { LaybyError, messageOf } from '../domain/errors';
import { errorCode } from './files';

const CAUSES: Record<string, string> = {
  ENOENT: 'it does not exist',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission is denied',
};

/** A user's file, or undefined if it is over `maxBytes`. A pipe's size is not known, so reading stops at the limit. */
export async function readLimited(
  source: string | AsyncIterable<Buffer>,
  maxBytes: number,
  label: string,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let room = maxBytes;
  try {
    for await (const chunk of typeof source === 'string' ? createReadStream(source) : source) {
      chunks.push(chunk);
      room -= chunk.length;
      if (room < 0) return undefined;
    }
  } catch (error) {
    const cause = CAUSES[errorCode(error) ?? ''] ?? messageOf(error);
    throw new LaybyError('invalid', `${label} cannot be read (${cause}).`);
  }
  return Buffer.concat(chunks);
}

// The files that a call names or carries.
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { LaybyError } from '../../domain/errors';
import { ATTACHMENT_LIMITS, megabytes } from '../../domain/task/attached-files';
import { oneLine } from '../../domain/text';
import type { NamedBytes } from '../../home/attached-files';
import type { GivenFile } from '../../operations/task-options';
import { unlessInaccessible } from '../../system/files';
import { readLimited } from '../../system/read-limited';
import type { Context } from '../context';

const refuse = (message: string): LaybyError => new LaybyError('invalid', message);

async function readPath(path: string, maxBytes: number, { caller, inside }: Context): Promise<Buffer | undefined> {
  const label = `The file ${oneLine(path)}`;
  // The daemon can read what an agent's sandbox hides.
  if (inside) {
    const message = `${label} is not read on behalf of a task. Give its content, or name it on layby's command line.`;
    throw new LaybyError('not_allowed', message, { code: 'OPERATOR_ONLY' });
  }
  const file = resolve(caller.cwd, path);
  const stat = unlessInaccessible(() => statSync(file));
  // Opening a pipe that nobody writes to would never return.
  if (stat && !stat.isFile() && !stat.isDirectory()) throw refuse(`${label} is not an ordinary file.`);
  return readLimited(file, maxBytes, label);
}

export async function readGivenFile(file: GivenFile, maxBytes: number, context: Context): Promise<NamedBytes> {
  const name = typeof file === 'string' ? file : file.name;
  const bytes =
    typeof file === 'string'
      ? await readPath(file, maxBytes, context)
      : 'text' in file
        ? Buffer.from(file.text)
        : Buffer.from(file.base64, 'base64');
  if (!bytes || bytes.length > maxBytes)
    throw refuse(`The file ${oneLine(name)} is over the limit of ${megabytes(maxBytes)}.`);
  if (bytes.length === 0) throw refuse(`The file ${oneLine(name)} is empty.`);
  return { name, bytes };
}

/** The attachments of one task. A file that is given twice counts once. */
export async function readAttachments(given: GivenFile[], context: Context): Promise<NamedBytes[]> {
  const files: NamedBytes[] = [];
  let total = 0;
  for (const each of given) {
    const file = await readGivenFile(each, ATTACHMENT_LIMITS.bytes, context);
    if (files.some(({ name, bytes }) => basename(name) === basename(file.name) && bytes.equals(file.bytes))) continue;
    files.push(file);
    total += file.bytes.length;
    if (total > ATTACHMENT_LIMITS.bytes || files.length > ATTACHMENT_LIMITS.files) {
      const limit = `${ATTACHMENT_LIMITS.files} files or ${megabytes(ATTACHMENT_LIMITS.bytes)}`;
      throw refuse(`The file ${oneLine(file.name)} brings the attachments over the limit of ${limit}.`);
    }
  }
  return files;
}

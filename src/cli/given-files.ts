// The CLI reads the files of `--attach` and `--from` itself, so that pipes work, and an agent's sandbox applies.
import { LaybyError } from '../domain/errors';
import { ATTACHMENT_LIMITS, megabytes } from '../domain/task/attached-files';
import { BACKLOG_LIMITS } from '../domain/task/backlog';
import { readLimited } from '../system/read-limited';

interface SentFile {
  name: string;
  base64: string;
}

async function readAll(flag: string, paths: string[], limit: number): Promise<SentFile[]> {
  const files: SentFile[] = [];
  let room = limit;
  for (const path of new Set(paths)) {
    const bytes = await readLimited(path === '-' ? process.stdin : path, room, `${flag} ${path}`);
    const what = room < limit ? 'brings the files' : 'is';
    if (!bytes) throw new LaybyError('invalid', `${flag} ${path} ${what} over the limit of ${megabytes(limit)}.`);
    room -= bytes.length;
    files.push({ name: path === '-' ? 'stdin' : path, base64: bytes.toString('base64') });
  }
  return files;
}

export const readAttachments = (paths: string[]): Promise<SentFile[]> =>
  readAll('--attach', paths, ATTACHMENT_LIMITS.bytes);

export const readBacklogFile = async (path: string): Promise<SentFile | undefined> =>
  (await readAll('--from', [path], BACKLOG_LIMITS.bytes))[0];

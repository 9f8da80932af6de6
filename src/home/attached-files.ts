// A task's attachments. They lie outside its worktree, so no commit can hold them.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type AttachedFile, attachmentName } from '../domain/task/attached-files';
import { unlessMissing, writeAtomic } from '../system/files';
import { taskFile } from './task-files';

export interface NamedBytes {
  name: string;
  bytes: Buffer;
}

export const attachmentsDir = (id: string): string => taskFile(id, 'attachments');

export function saveAttachments(id: string, files: NamedBytes[]): AttachedFile[] | undefined {
  // An attempt that crashed may have left some.
  rmSync(attachmentsDir(id), { recursive: true, force: true });
  const saved: AttachedFile[] = [];
  for (const file of files) {
    const taken = saved.map(({ name }) => name);
    const name = attachmentName(file.name, taken);
    const path = join(attachmentsDir(id), name);
    writeAtomic(path, file.bytes);
    saved.push({ name, path, bytes: file.bytes.length });
  }
  return saved.length > 0 ? saved : undefined;
}

export const attachedPaths = (id: string): string[] =>
  (unlessMissing(() => readdirSync(attachmentsDir(id))) ?? []).sort().map((name) => join(attachmentsDir(id), name));

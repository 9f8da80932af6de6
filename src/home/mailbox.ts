// The folder through which notes reach a running agent. The daemon posts a message as a file, and a hook of the agent's
// CLI takes it with a rename, so each is taken once whoever dies meanwhile.

import { existsSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { iso } from '../domain/time';
import { makeDir, readOrDiscard, unlessMissing, writeJson, writeUnsynced } from '../system/files';

const inMailbox = (runDir: string, ...names: string[]): string => join(runDir, 'mailbox', ...names);
export const postedDir = (runDir: string): string => inMailbox(runDir, 'posted');
const takenDir = (runDir: string): string => inMailbox(runDir, 'taken');
const settingsFile = (runDir: string): string => inMailbox(runDir, 'settings.json');

/** Names sort by note, and end in the number of the piece. */
const nameOf = (note: number, piece: number): string => `${String(note).padStart(9, '0')}.${piece}`;

/** `size` is about how many characters one hook may print. */
export function openMailbox(runDir: string, size: number): void {
  for (const folder of [postedDir, takenDir]) makeDir(folder(runDir));
  writeJson(settingsFile(runDir), { size });
}

/** Undefined if the run has no mailbox. */
export const mailboxSize = (runDir: string): number | undefined =>
  readOrDiscard<{ size: number }>(settingsFile(runDir))?.size;

/** Does nothing for a piece that has been posted before. */
export function postNote(runDir: string, note: number, pieces: string[]): void {
  for (const [piece, text] of pieces.entries()) {
    // Looked for in this order, since a hook may move it in between.
    const paths = [postedDir, takenDir].map((folder) => join(folder(runDir), nameOf(note, piece)));
    if (!paths.some(existsSync)) writeUnsynced(paths[0] as string, text);
  }
}

/** When the last of a note's pieces was taken, if all have been. */
export function takenAt(runDir: string, note: number, pieces: number): string | undefined {
  const times = Array.from(
    { length: pieces },
    (_, piece) => statSync(join(takenDir(runDir), nameOf(note, piece)), { throwIfNoEntry: false })?.ctimeMs ?? 0,
  );
  return times.includes(0) ? undefined : iso(Math.max(...times));
}

/** Takes this piece of as many notes as fit, oldest first. */
export function takeMessages(runDir: string, piece: number): string[] {
  const size = mailboxSize(runDir) ?? 0;
  const taken: string[] = [];
  for (const name of readdirSync(postedDir(runDir)).sort()) {
    const path = join(postedDir(runDir), name);
    const text = name.endsWith(`.${piece}`) ? unlessMissing(() => readFileSync(path, 'utf8')) : undefined;
    if (text === undefined) continue;
    if (taken.length > 0 && taken.join('').length + text.length > size) break;
    // The hooks of tool calls that ran side by side compete for it.
    unlessMissing(() => {
      renameSync(path, join(takenDir(runDir), name));
      taken.push(text);
    });
  }
  return taken;
}

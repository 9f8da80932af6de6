// Files that come with a task, such as a screenshot or a log.

export interface AttachedFile {
  name: string;
  /** Where the copy is. */
  path: string;
  bytes: number;
}

const MEGABYTE = 2 ** 20;
/** For one task. As base64 it still fits one request to the daemon. */
export const ATTACHMENT_LIMITS = { files: 20, bytes: 25 * MEGABYTE } as const;

export const megabytes = (bytes: number): string => `${bytes / MEGABYTE} MB`;

// Sixty characters are at most 240 bytes, and a file's name may have 255.
const MAX_STEM = 58;

/**
 * A name that an agent can type back into any tool, and that none of `taken` has in any letter case. A Mac's
 * screenshots, for one, have a space that looks ordinary and is not.
 */
export function attachmentName(given: string, taken: string[]): string {
  const whole = (given.split(/[/\\]/).at(-1) as string).normalize('NFC');
  const extension = /(?<=.)\.[A-Za-z0-9]{1,10}$/.exec(whole)?.[0] ?? '';
  const safe = whole.slice(0, whole.length - extension.length).replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-');
  const stem = [...safe.replace(/^[.-]+|-+$/g, '')].slice(0, MAX_STEM).join('') || 'file';
  const isTaken = (name: string): boolean => taken.some((other) => other.toLowerCase() === name.toLowerCase());
  let name = stem + extension;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}${extension}`;
  return name;
}

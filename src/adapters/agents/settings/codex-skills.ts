// codex answers `$name` in a prompt with that skill's text, and has no switch for it but the one on each skill.

import { LaybyError } from '../../../domain/errors';

const BY_NAME = /\$([\w:-]{1,200})(?![\w:-])/g;
/** `[$name](path)` finds a skill by its path, whatever the name. */
const BY_PATH = /\[\$[\w:-]{1,200}\]\s{0,200}\(\s{0,200}(?:skill:\/\/)?(\/[^)]{0,1000}?SKILL\.md)\s{0,200}\)/gi;
/** The list is one argument, and Linux takes none over 128 KB. */
const MOST_BYTES = 120_000;

const distinct = (text: string, pattern: RegExp): string[] => [
  ...new Set(Array.from(text.matchAll(pattern), ([, found = '']) => found)),
];

/** Entries of `skills.config` that switch off whichever skills this text would load. They add to the user's own. */
export function withoutMentionedSkills(text: string): object[] {
  const entries = [
    ...distinct(text, BY_NAME).map((name) => ({ name, enabled: false })),
    ...distinct(text, BY_PATH).map((path) => ({ path, enabled: false })),
  ];
  if (Buffer.byteLength(JSON.stringify(entries)) <= MOST_BYTES) return entries;
  throw new LaybyError(
    'invalid',
    `The prompt has ${entries.length} different words that start with "$", too many to keep codex from taking them for skills. Shorten the task's text, or use another runtime.`,
  );
}

import { plain } from '../text';

const JOINER = '\u2060';
const OPENING = '<!-- layby -->';
const CLOSING = '<!-- /layby -->';

/** Markdown that shows `text` as it is, and that mentions nobody, closes no issue and loads no image. */
export const asPlainMarkdown = (text: string): string =>
  plain(text)
    .replace(/[\\`*_[\]|~#]/g, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('@', `@${JOINER}`)
    .replace(/\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+\S*\d)/gi, `$1${JOINER}`);

/** A description with layby's part replaced by `section`. What people wrote around it stays. */
export function withSection(description: string, section: string): string {
  const ours = `${OPENING}\n${section}\n${CLOSING}`;
  const start = description.indexOf(OPENING);
  const end = description.indexOf(CLOSING, start);
  if (start < 0 || end < 0) return `${description.replace(OPENING, '').trimEnd()}\n\n${ours}`.trimStart();
  return description.slice(0, start) + ours + description.slice(end + CLOSING.length);
}

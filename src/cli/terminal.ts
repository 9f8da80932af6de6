// All CLI output goes through here, so that text from a user or an agent cannot inject terminal escape codes.
import { writeSync } from 'node:fs';
import { plain } from '../domain/text';

const STYLES = { reset: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
const NAMES = Object.keys(STYLES) as (keyof typeof STYLES)[];
// Styles travel as Unicode noncharacters, and become escape codes only after the text has been cleaned.
const FIRST_MARKER = 0xfdd0;
const MARKERS = /[\ufdd0-\ufdd6]/g;
const marker = (style: keyof typeof STYLES): string => String.fromCharCode(FIRST_MARKER + NAMES.indexOf(style));

export const paint = (style: keyof typeof STYLES, text: string): string => `${marker(style)}${text}${marker('reset')}`;

export const isTerminal = (fd: 1 | 2): boolean => (require('node:tty') as typeof import('node:tty')).isatty(fd);

/** Writes bytes as they are, and all of them before the process may exit. */
export function write(fd: 1 | 2, text: string | Buffer): void {
  for (let bytes = Buffer.from(text); bytes.length > 0; ) {
    try {
      bytes = bytes.subarray(writeSync(fd, bytes));
    } catch (error) {
      // A closed pipe, as after `| head`, is no failure. A full one that does not block is tried again shortly.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Cleans the text, and turns its styles into escape codes. */
export function styled(fd: 1 | 2, text: string): string {
  const colour = !process.env.NO_COLOR && process.env.TERM !== 'dumb' && isTerminal(fd);
  const code = (found: string): string => `\u001b[${Object.values(STYLES)[found.charCodeAt(0) - FIRST_MARKER]}m`;
  return plain(text).replace(MARKERS, (found) => (colour ? code(found) : ''));
}

let live = false;

export function clearLiveLine(): void {
  if (live) write(2, '\r\u001b[K');
  live = false;
}

export function print(text: string, fd: 1 | 2 = 1): void {
  clearLiveLine();
  write(fd, `${styled(fd, text)}\n`);
}

/** Shows progress on standard error: one line that is rewritten on a terminal, a line each time elsewhere. */
export function showProgress({ text, notice }: { text?: string; notice?: string }): void {
  if (notice !== undefined) print(paint('yellow', notice), 2);
  if (text === undefined) return;
  if (!isTerminal(2)) {
    print(text, 2);
    return;
  }
  write(2, `\r\u001b[K${styled(2, text.replace(/\s+/g, ' ').slice(0, (process.stderr.columns || 80) - 1))}`);
  live = true;
}

/** Draws `text` over the whole terminal. Lines are cut, not wrapped, so that the top never scrolls away. */
export function showScreen(text: string): void {
  const lines = styled(1, text).split('\n');
  const room = Math.max((process.stdout.rows || 24) - 1, 2);
  const shown = lines.length > room ? [...lines.slice(0, room - 1), '…'] : lines;
  write(1, `\u001b[?7l\u001b[H${shown.map((line) => `\u001b[K${line}\n`).join('')}\u001b[J\u001b[?7h`);
}

/** Aligned columns. The last is not padded, so put free text there. */
export function table(rows: string[][], head?: string[]): string {
  const all = head ? [head.map((title) => paint('dim', title)), ...rows] : rows;
  const width = (cell = ''): number => cell.replace(MARKERS, '').length;
  const widths = all.reduce<number[]>(
    (most, row) => row.map((cell, column) => Math.max(most[column] ?? 0, width(cell))),
    [],
  );
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - width(cell)));
  return all
    .map((row) =>
      row
        .map((cell, column) => (column < row.length - 1 ? pad(cell, column) : cell))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);

/** The command to type next. */
export const next = (command: string): string => `${paint('dim', 'Next:')} ${command}`;

// Explains a failure that the sandbox caused, which a program reports only as an error of the file system.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../domain/text';
import { makeDir, readTail } from '../../system/files';
import { stdoutOf } from '../../system/processes/detached';

const REFUSAL =
  process.platform === 'darwin' ? /operation not permitted|\bEPERM\b/i : /read-only file system|\bEROFS\b/i;
const OPENING = 'The sandbox refused a write';
const SEARCHED_BYTES = 2 ** 20;

const markerOf = (dir: string): string => join(dir, 'confined');

/** Records that what is launched from `dir` is confined. */
export const markConfined = (dir: string): void => writeFileSync(markerOf(makeDir(dir)), '', { mode: 0o600 });

/** What to tell a person, if the `output` of what was launched from `dir` shows a refused write. */
export function refusedWrite(dir: string, output: string): string | undefined {
  if (!existsSync(markerOf(dir))) return undefined;
  const lines = output.split('\n').filter((line) => !line.startsWith(OPENING));
  const hasPath = (line: string): boolean => line.includes('/');
  const last = lines.findLastIndex((line) => REFUSAL.test(line));
  if (last < 0) return undefined;
  // Some programs, such as Cargo, name the path a few lines before the cause.
  const shown =
    lines.findLast((line) => REFUSAL.test(line) && hasPath(line)) ??
    lines.slice(Math.max(last - 5, 0), last).findLast(hasPath) ??
    (lines[last] as string);
  return `${OPENING} (${oneLine(shown, 400)}). If that is needed, add its folder to \`writable\` on the developer's profile in config.yaml.`;
}

/** `refusedWrite` for a detached run that failed. The explanation also becomes the end of its log. */
export function explainRefusedWrite(dir: string): string | undefined {
  if (!existsSync(markerOf(dir))) return undefined;
  const output = readTail(stdoutOf(dir), SEARCHED_BYTES);
  const note = refusedWrite(dir, output);
  if (note && !output.includes(note)) appendFileSync(stdoutOf(dir), `\n${note}\n`);
  return note;
}

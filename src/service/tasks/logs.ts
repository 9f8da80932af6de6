import { runtimes } from '../../adapters/agents/runtimes';
import { LaybyError } from '../../domain/errors';
import { clip, plain } from '../../domain/text';
import { readRunFacts } from '../../engine/tasks/runs/runs';
import { runDir, runsOf } from '../../home/task-files';
import { readRange, readTail } from '../../system/files';
import { endingOf, stderrOf, stdoutOf, wasLaunched } from '../../system/processes/detached';

const PAGE_BYTES = 2 ** 20;
const TAIL_BYTES = 2 ** 16;
const MAX_LINE_LENGTH = 4000;
const LINE_FEED = 10;

const printable = (line: string): string => plain(clip(line, MAX_LINE_LENGTH));

interface PageOptions {
  cursor?: string;
  tail: boolean;
  max_bytes: number;
}

export interface LogPage {
  lines: string[];
  /** `run:offset`, where the offset is `end` once the run has been shown whole. */
  next_cursor: string;
  more: boolean;
}

function tailCursor(id: string, runs: string[]): string {
  let room = TAIL_BYTES;
  for (const run of runs.toReversed()) {
    const { bytes, start } = readRange(stdoutOf(runDir(id, run)), -room, room);
    if (start > 0) return `${run}:${start + bytes.indexOf('\n') + 1}`;
    room = Math.max(1, room - bytes.length);
  }
  return '';
}

/** The steps from as many leading lines as fit in `room` bytes of JSON, and how many input bytes they took. */
function stepsIn(bytes: Buffer, steps: (line: string) => string[], room: number): { found: string[]; taken: number } {
  const found: string[] = [];
  let [taken, size] = [0, 0];
  while (taken < bytes.length) {
    const lineFeed = bytes.indexOf(LINE_FEED, taken);
    const end = lineFeed < 0 ? bytes.length : lineFeed;
    const next = steps(bytes.toString('utf8', taken, end)).map(printable);
    size += next.length && Buffer.byteLength(JSON.stringify(next));
    if (size > room && found.length > 0) break;
    found.push(...next);
    taken = Math.min(end + 1, bytes.length);
  }
  return { found, taken };
}

/** The next page of a task's output, of one run and at most a megabyte of it. */
export function readLogPage(id: string, { cursor, tail, max_bytes }: PageOptions): LogPage {
  const runs = runsOf(id).filter((run) => wasLaunched(runDir(id, run)));
  const from = cursor ?? (tail ? tailCursor(id, runs) : '');
  if (!/^(\d+-[a-z]+:(\d+|end))?$/.test(from))
    throw new LaybyError('invalid', `"${from}" is not a cursor of \`task logs\`.`);
  const [shown = '', position = 'end'] = from.split(':');
  const run = position === 'end' ? runs.find((name) => name > shown) : shown;
  if (run === undefined) return { lines: [], next_cursor: from, more: false };

  const dir = runDir(id, run);
  const facts = readRunFacts(dir);
  const head = `── ${facts ? `${facts.kind}${facts.profile ? ` (${facts.profile})` : ''}, round ${facts.round}` : run} ──`;
  // Read before the output, so that an ended run's output is whole.
  const ending = endingOf(dir);
  const { bytes, start, size } = readRange(stdoutOf(dir), run === shown ? Number(position) : 0, PAGE_BYTES);
  const atEnd = ending !== undefined && start + bytes.length === size;
  const ready = atEnd ? bytes.length : bytes.lastIndexOf('\n') + 1 || (bytes.length === PAGE_BYTES ? PAGE_BYTES : 0);
  const steps = facts?.runtime ? runtimes[facts.runtime].steps : (line: string): string[] => [line];
  const { found, taken } = stepsIn(bytes.subarray(0, ready), steps, max_bytes);
  const whole = atEnd && taken === ready;
  const failed = ending?.ended !== 'exited' || ending.code !== 0;
  const foot: string[] = [];
  if (whole && (failed || facts?.runtime === 'command'))
    foot.push(...readTail(stderrOf(dir)).split('\n').filter(Boolean));
  if (whole && failed)
    foot.push(
      ending.ended === 'exited' ? `(exit ${ending.code})` : `(${ending.ended === 'lost' ? 'stopped' : 'timed out'})`,
    );
  return {
    lines: [...(run === shown ? [] : [printable(head)]), ...found, ...foot.map(printable)],
    next_cursor: `${run}:${whole ? 'end' : start + taken}`,
    more: whole ? run !== runs.at(-1) : taken < ready || start + bytes.length < size,
  };
}

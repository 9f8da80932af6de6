// What a CLI refused to let its agent read or write.

import { MOST_DENIALS } from '../../../domain/agent/denials';
import { oneLine } from '../../../domain/text';
import { toolStep } from './steps';

// Each pattern is anchored as the program prints it, so that source code that quotes one does not match.
const REFUSALS = [
  /: (?:Read-only file system|Operation not permitted)(?:: '.*'| \(os error \d+\))?$/i,
  /^(?:\w*Error: )?E(?:ROFS: read-only file system|PERM: operation not permitted), \w+ '/,
  /^(?:cat|head|tail|sed|grep|nl|ls): .*: Permission denied$/,
];
const LONGEST_LINE = 500;
const LONGEST_DENIAL = 200;

/** The first line of a command's output that shows the sandbox refusing it, if any. */
export const sandboxRefusals = (output: string): string[] =>
  output
    .split(/\r?\n/)
    .filter((line) => line.length <= LONGEST_LINE && REFUSALS.some((pattern) => pattern.test(line)))
    .slice(0, 1);

/** A tool call that the CLI's own rules refused. */
export const describeCall = (name = 'tool', input?: Record<string, unknown>): string =>
  toolStep(name, input).replace(/^> /, '');

/** Distinct denials, small enough for history; undefined if there are none. */
export function denialsOf(texts: string[]): string[] | undefined {
  const distinct = new Set(texts.map((text) => oneLine(text, LONGEST_DENIAL)));
  return distinct.size > 0 ? [...distinct].slice(0, MOST_DENIALS) : undefined;
}

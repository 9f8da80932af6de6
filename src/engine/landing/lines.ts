import { hostQueue } from '../../domain/fleet/host';
import { emptyLine, type LineCommand, type LinePlace, type Standing } from '../../domain/landing/line';
import type { Task } from '../../domain/task/task';
import { shortHash } from '../../system/hash';
import type { Engine } from '../engine';

export type Destination = Pick<Task, 'host' | 'git_dir' | 'base'>;

export const lineOf = ({ host, git_dir, base }: Destination): LinePlace => ({
  id: shortHash(JSON.stringify([host, git_dir, base]), 12),
  host,
  git_dir,
  base,
});

/** Sends a command to the line for a repository and base, which starts if it is not running. */
export function tellLine({ workflows }: Engine, to: Destination, command: LineCommand): Promise<Standing | undefined> {
  const place = lineOf(to);
  const start = { input: () => emptyLine(place), taskQueue: hostQueue(place.host) };
  return workflows.update('landing', place.id, 'apply', command, start);
}

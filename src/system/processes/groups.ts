// The process groups of a detached process. A group outlives its leader, and holds the orphans that show no mark.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText, unlessDamaged } from '../files';
import type { ListedProcess } from './family';

/** A group, and a time at which its number was known to be the detached process's. */
export interface Sighting {
  leader: number;
  at: number;
}

// `ps` gives start times in whole seconds.
const MARGIN_MS = 2000;

const groupsFile = (dir: string): string => join(dir, 'groups');

/** The members of those groups. If a number has since gone to another group, all its members started later. */
export function membersOf(sightings: Sighting[], began: number, all: ListedProcess[]): ListedProcess[] {
  return sightings.flatMap(({ leader, at }) => {
    const members = all.filter(({ leaders }) => leaders.includes(leader));
    return members.some(({ startedAt }) => startedAt >= began - MARGIN_MS && startedAt <= at + MARGIN_MS)
      ? members
      : [];
  });
}

export const notedGroups = (dir: string): Sighting[] =>
  [...(unlessDamaged(() => readText(groupsFile(dir))) ?? '').matchAll(/^(\d+) (\d+)\n/gm)].map(([, leader, at]) => ({
    leader: Number(leader),
    at: Number(at),
  }));

/** Notes the groups that these processes are in, so that they are still known once their link by parentage is gone. */
export function noteGroups(dir: string, processes: ListedProcess[]): void {
  const leaders = new Set(processes.flatMap((each) => each.leaders));
  try {
    writeFileSync(groupsFile(dir), [...leaders].map((leader) => `${leader} ${Date.now()}\n`).join(''));
  } catch {
    // A full disk must not stop the watch; the next note makes up for it.
  }
}

// What the lines that the workloads wrote say about layby's promises. Nothing here asks layby.

export interface Line {
  /** From 1. */
  number: number;
  what: string;
  words: string[];
}

export const parse = (lines: string[]): Line[] =>
  lines.map((text, index) => {
    const [what = '', ...words] = text.split(' ');
    return { number: index + 1, what, words };
  });

export const only = (lines: Line[], wanted: string): Line[] => lines.filter(({ what }) => what === wanted);

const cite = ({ number, what, words }: Line, problem: string): string =>
  `${problem} (line ${number}: ${what} ${words.join(' ')})`;

/** An `enter` line is: pool, who, units, run, and `who:units` for each that was running there. */
export function overlaps(lines: Line[], capacity: Record<string, number>): string[] {
  const seen = new Set<string>();
  return only(lines, 'enter').flatMap((line) => {
    const [pool = '', who, units, run, ...others] = line.words;
    const beside = others.map((other) => other.split(':'));
    const used = beside.reduce((sum, [, taken]) => sum + Number(taken), Number(units));
    const again = seen.has(`${who} ${run}`);
    seen.add(`${who} ${run}`);
    return [
      used > (capacity[pool] ?? 1) && 'over capacity',
      again && 'started twice',
      beside.some(([other]) => other === who) && 'two at once',
    ].flatMap((problem) => (problem ? cite(line, problem) : []));
  });
}

interface Place {
  asked: number;
  /** When it was first known to be in line. */
  joined?: number;
  /** Since when its waiter has been there without a break. */
  present?: number;
}

/** In a pool of one: nobody goes before someone who was in line before they asked, and who was there at the hand-over. */
export function overtakings(lines: Line[], pool: string): string[] {
  const places = new Map<string, Place>();
  const problems: string[] = [];
  let [busy, freed] = [false, 0];
  const ahead = ({ asked }: Place): string[] =>
    [...places].flatMap(([who, { joined = Infinity, present = Infinity }]) =>
      joined < asked && present < freed ? who : [],
    );

  for (const line of lines.filter(({ what, words }) => what === 'reboot' || words[0] === pool)) {
    const { what, number } = line;
    const who = line.words[1] as string;
    const place = places.get(who);
    if (what === 'leave' || what === 'reboot') [busy, freed] = [false, number];
    if (what === 'enter') busy = true;
    if (what === 'asking' && !place) places.set(who, { asked: number });
    if (!place) continue;
    if (what === 'waiting') Object.assign(place, { joined: place.joined ?? number, present: number });
    if (what === 'away') place.present = undefined;
    // It may have been killed with the grant in its hands, and then it has had its turn.
    if (what === 'away' && !busy && ahead(place).length === 0) place.joined = undefined;
    if (what !== 'enter') continue;
    places.delete(who);
    problems.push(...ahead(place).map((other) => cite(line, `${other} lost its place`)));
  }
  return problems;
}

/** The lines but those that a power cut followed before the task's next run: only by then is a run's work on the disk. */
export function outlastingCuts(lines: Line[], task: string): Line[] {
  const safe: Line[] = [];
  let pending: Line[] = [];
  for (const line of lines) {
    if (line.what === 'enter' && line.words[1] === task) safe.push(...pending.splice(0));
    if (line.what === 'cut') pending = [];
    else pending.push(line);
  }
  return [...safe, ...pending];
}

/** Counts the lines of one kind by their text, up to a `#`. */
export function tally(lines: Line[], what: string): [string, number][] {
  const counts = new Map<string, number>();
  for (const { words } of only(lines, what)) {
    const name = words.join(' ').split(' # ')[0] as string;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].sort(([a], [b]) => a.localeCompare(b));
}

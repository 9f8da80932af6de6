// The demo's agents: a script in the place of a model, run through the `command` runtime as any program would be.
import { readFileSync, writeFileSync } from 'node:fs';
import { DAY, iso, SECOND } from '../../domain/time';
import { STEPS, slugify } from './project';

const code = readFileSync('slugify.js', 'utf8');
const write = (...steps: string[]): void => writeFileSync('slugify.js', slugify(...steps));
const capped = (ms: number, reason: string): object => ({ stop: 'usage_capped', until: iso(Date.now() + ms), reason });

const AGENTS: Record<string, () => object> = {
  a() {
    const begun = code !== slugify();
    write(...STEPS.slice(0, begun ? 2 : 1));
    return begun
      ? capped(3 * DAY, 'The weekly window is used up.')
      : capped(6 * SECOND, 'The five-hour window is used up.');
  },
  b() {
    const reviewed = readFileSync(0, 'utf8').includes('The reviewer asks for changes');
    write(...(reviewed ? STEPS.toSpliced(2, 0, 'trim()') : STEPS));
    return { summary: reviewed ? 'Trimmed the title.' : 'Finished slugify.' };
  },
  reviewer() {
    if (code.includes('trim()')) return { verdict: 'approved', summary: 'The test passes, and the edges are handled.' };
    const findings = [{ file: 'slugify.js', line: 5, blocking: true, text: 'A space at either end becomes a hyphen.' }];
    return { verdict: 'changes_requested', summary: 'One edge is missing.', findings };
  },
};

writeFileSync(process.env.LAYBY_RESULT as string, JSON.stringify(AGENTS[process.argv[2] as string]?.()));

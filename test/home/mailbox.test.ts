import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { noteMessages } from '../../src/domain/task/notes';
import { openMailbox, postNote, takeMessages, takenAt } from '../../src/home/mailbox';

const root = mkdtempSync(join(tmpdir(), 'layby-mailbox-'));
afterAll(() => rmSync(root, { recursive: true }));

const SIZE = 400;
const texts = fc.array(
  fc.string({ unit: fc.constantFrom('a', '😀', '\n', '"'), minLength: 1, maxLength: 550, size: 'max' }),
  {
    minLength: 1,
    maxLength: 12,
  },
);

test('every note is taken once, whole and in order, however often a new daemon posts it again', () => {
  fc.assert(
    fc.property(texts, fc.array(fc.nat(2), { maxLength: 20 }), (said, hooks) => {
      const dir = mkdtempSync(join(root, 'run-'));
      openMailbox(dir, SIZE);
      const notes = said.map((text, index) => noteMessages({ text, number: index + 1, by: 'sam' }, SIZE));
      const taken: string[][] = [[], [], []];
      const isHeard = () => notes.every((pieces, index) => takenAt(dir, index + 1, pieces.length));
      for (const piece of [...hooks, ...said.flatMap(() => [0, 1, 2])]) {
        for (const [index, pieces] of notes.entries()) postNote(dir, index + 1, pieces);
        taken[piece].push(...takeMessages(dir, piece));
        expect(isHeard()).toBe(taken.flat().length === notes.flat().length);
      }
      expect(taken).toEqual(taken.map((_, piece) => notes.flatMap((pieces) => pieces[piece] ?? [])));
      // Through UTF-8, which half a character would not survive.
      const bodies = notes.map((pieces) => pieces.map((each) => Buffer.from(each.slice(each.indexOf('\n\n') + 2))));
      expect(bodies.map((pieces) => pieces.join(''))).toEqual(said);
    }),
    { seed: 1, numRuns: 20 },
  );
});

// The chaos run is worth only as much as its judge.
import { only, outlastingCuts, overlaps, overtakings, parse } from '../../chaos/evidence';

const lines = (text) => parse(text.split(/, */));
const problems = (found) => found.map((problem) => problem.replace(/ \(line.*/, ''));

test.each([
  ['enter wide a 2 turn, enter wide b 1 turn a:2', []],
  ['enter wide a 2 turn, enter wide b 2 turn a:2', ['over capacity']],
  ['enter wide a 1 first, enter wide a 1 first', ['started twice']],
  ['enter wide a 1 first, enter wide a 1 second a:1', ['two at once']],
])('%s', (text, expected) => expect(problems(overlaps(lines(text), { wide: 3 }))).toEqual(expected));

const QUEUE = 'asking p holder, enter p holder, asking p a, waiting p a, asking p b, waiting p b';

test.each([
  ['in order', 'leave p holder, enter p a, leave p a, enter p b', []],
  ['out of order', 'leave p holder, enter p b', ['a lost its place']],
  ['passed while away', 'away p a, leave p holder, enter p b', []],
  ['back after the hand-over began', 'away p a, leave p holder, asking p a, waiting p a, enter p b', []],
  ['killed with the turn that a reboot freed', 'reboot, away p a, asking p a, waiting p a, leave p x, enter p b', []],
  ['back in time, yet passed', 'away p a, asking p a, waiting p a, leave p holder, enter p b', ['a lost its place']],
])('%s', (_name, text, expected) => expect(problems(overtakings(lines(`${QUEUE}, ${text}`), 'p'))).toEqual(expected));

test.each([
  ['loose t a, enter agents t 1 next, loose t b, cut', ['a']],
  ['loose t a, enter agents other 1 next, cut, enter agents t 1 next, loose t b', ['b']],
  ['loose t a, reboot, enter agents t 1 next', ['a']],
])('what must outlast %s', (text, expected) =>
  expect(only(outlastingCuts(lines(text), 't'), 'loose').map(({ words }) => words[1])).toEqual(expected),
);

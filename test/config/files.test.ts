import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readRepoConfig } from '../../src/config/repo-config';

const dir = mkdtempSync(join(tmpdir(), 'layby-config-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(content) {
  writeFileSync(join(dir, 'layby.yaml'), content);
  return readRepoConfig(dir);
}

const CLEAN = 'check: |\n  npm test\n  npm run lint\ntask:\n  deliver: branch\n  max_rounds: 2\n';

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['carriage returns alone', CLEAN.replaceAll('\n', '\r')],
  ['a non-breaking space in a comment', `# Our\u00a0“checks”\n${CLEAN}`],
  ['a byte order mark', `\ufeff${CLEAN}`],
  ['blank lines and a document marker', `\n---\n\n${CLEAN}\n\n`],
  ['a value in capitals', CLEAN.replace('branch', 'Branch')],
  ['keys with nothing after them', `${CLEAN}stacks:\n  # db: {}\nsetup:\n`],
])('a file with %s reads as the clean one', (_name, content) => {
  expect(read(content)).toEqual(read(CLEAN));
});

test.each([
  [
    'task:\n  max_round: 2\n',
    /layby\.yaml, line 2: task\.max_round: unknown key; use developer, reviewer, max_rounds, /,
  ],
  [
    'check: x\n\ntask:\n  max_rounds: 0\n',
    /line 4: task\.max_rounds: 0 is not allowed; give a whole number from 1 to 100/,
  ],
  ['copy:\n  - .env\n  - ../secret\n', /line 3: copy\.1: "..\/secret" is not allowed; give a path inside/],
  ['check: a\ncheck: b\n', /line 2: .*unique/],
  ['task: [\n', /layby\.yaml, line \d: /],
  ['task: { stack: db }\n', /line 1: task\.stack: "db" is not allowed; name one that is under/],
  ['task: { deliver: fax }', /task\.deliver: "fax" is not allowed; use branch, land or pr\.$/],
  ['task: { auto_merge: yes }', /task\.auto_merge: "yes" is not allowed; give true or false/],
  ['copy: .env', /copy: ".env" is not allowed; give a list/],
  ['check: [a, b]', /check: a list is not allowed; give text/],
  ['stacks: { db: {} }', /stacks\.db\.up: it is missing; give the command/],
  ['stacks: { db: { provider: compose, file: { a: b } } }', /file: a set of keys is not allowed; give text or a list/],
  ['stacks: { db: { provider: compose, file: [a, [b]] } }', /file\.1: a list is not allowed; give text/],
  ['stacks: { db: { up: x, env: TOKEN=secret } }', /env: this value is not allowed; give keys with values\.$/],
  ['check: echo a: b', /line 1: .*put quotes around/],
  ['check: x\ntask:\n\u00a0\u00a0max_rounds: 2\n', /line 3: .*non-breaking/],
  ['# a\u00a0b\ncheck:\u00a0npm test\nsetup: x\n', /line 2: .*non-breaking/],
  ['check: |\n  npm ci\n  npm\u00a0test\n', /line 3: .*non-breaking/],
  ['setup: x\ncheck: “npm test”\n', /line 2: .*curly quotes/],
  [Buffer.from('base: café', 'latin1'), /not UTF-8/],
  ['```yaml\ncheck: x\n```\n', /line 1: this is a Markdown fence/],
  ['task: { max_rounds: "3" }', /"3" is text; give a whole number from 1 to 100, without quotes/],
  ['just words', /the whole file: /],
  [Buffer.from('check: x', 'utf16le'), /not UTF-8/],
  [`check: ${'x'.repeat(300_000)}`, /256 KB/],
])('fault %# is named', (content, message) => {
  expect(() => read(content)).toThrow(message);
});

test('where text is wanted, a value stays as it was written', () => {
  const env = '{ PIN: 007, DEBUG: True, BIG: 12345678901234567890, SPACE: "a\u00a0b" }';
  const { base, stacks } = read(
    `base: 1.10\nstacks:\n  a: &a { up: x, units: 02, env: ${env} }\n  b: { <<: *a, pool: 1e3 }\n`,
  );
  expect(base).toBe('1.10');
  expect(stacks.b).toMatchObject({
    pool: '1e3',
    units: 2,
    env: { PIN: '007', DEBUG: 'True', BIG: '12345678901234567890', SPACE: 'a\u00a0b' },
  });
});

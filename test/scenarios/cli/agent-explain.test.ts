import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

const capture = (name) => join(ROOT, 'test/fixtures/captures', name);
const explain = (runtime, args, env = {}) => world.run(['agent', 'explain', '--runtime', runtime, ...args], { env });
const FIVE_HOUR = { stop: 'usage_capped', until: '2027-01-02T11:00:00.000Z', window: 'five_hour' };

test('gives the stop at the top of its receipt, and starts no daemon', async () => {
  const { code, receipt } = await explain('Claude', [capture('claude/cap-five-hour.jsonl')]);
  expect(code).toBe(0);
  expect(receipt).toMatchObject({ command: 'agent explain', ...FIVE_HOUR, reason: expect.stringContaining('5-hour') });
  expect(existsSync(join(world.home, 'daemon.log'))).toBe(false);
});

test('reads times without a zone in TZ, as of --now', async () => {
  const args = ['--now', '2027-01-02T09:00', capture('codex/cap-today.jsonl')];
  expect((await explain('codex', args, { TZ: 'Asia/Tokyo' })).receipt.until).toBe('2027-01-02T04:25:00.000Z');
});

test('takes standard error and the exit code into account', async () => {
  const [stdout, stderr] = ['jsonl', 'stderr'].map((end) => capture(`codex/resume-unknown-id.${end}`));
  expect((await explain('codex', ['--stderr', stderr, stdout])).receipt.stop).toBe('conversation_lost');
  expect((await explain('command', ['--exit-code', '3', stdout])).receipt.stop).toBe('failed');
});

test('tells a person what layby would do', async () => {
  const args = ['--runtime', 'claude', '--now', '2027-01-02T09:00Z', capture('claude/cap-five-hour.jsonl')];
  const { stdout } = await world.spawn(['agent', 'explain', ...args]).done;
  expect(stdout).toMatch(/usage_capped\nUntil +11:00\n.*waits for the reset/s);
});

test.each([
  ['gemini', ['README.md'], /no runtime "gemini"; use claude/],
  ['claude', ['missing.jsonl'], /missing.jsonl cannot be read/],
  ['claude', ['.'], /not a regular file/],
  ['claude', ['--stderr', 'gone', 'README.md'], /gone cannot be read/],
  ['claude', ['--now', 'yesterday', 'README.md'], /Give a time/],
  ['claude', ['--exit-code', 'x', 'README.md'], /whole number/],
])('refuses %s %j', async (runtime, args, error) => {
  expect(await explain(runtime, args)).toMatchObject({ code: 4, receipt: { error: expect.stringMatching(error) } });
});

test.each([
  ['many lines', `${JSON.stringify({ type: 'user', message: { content: 'x'.repeat(2000) } })}\n`.repeat(500)],
  ['one line', 'x'.repeat(1e6)],
])('reads 200 MB in %s with less memory than that', async (_, megabyte) => {
  const file = world.write('huge.jsonl', '{"type":"user","message":"');
  for (let count = 0; count < 200; count++) appendFileSync(file, megabyte);
  appendFileSync(file, `\n${readFileSync(capture('claude/cap-five-hour.jsonl'))}`);
  const meter = world.write('meter.js', "process.on('exit', () => console.error(process.resourceUsage().maxRSS));");
  const { receipt, stderr } = await explain('claude', [file], { NODE_OPTIONS: `--require "${meter}"` });
  expect(receipt).toMatchObject(FIVE_HOUR);
  expect(Number.parseInt(stderr, 10)).toBeLessThan(190_000);
});

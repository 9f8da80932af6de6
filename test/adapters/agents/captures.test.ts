import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runtimes } from '../../../src/adapters/agents/runtimes';

const CAPTURES = join(__dirname, '../../fixtures/captures');
const captures = JSON.parse(readFileSync(join(CAPTURES, 'index.json'), 'utf8'));

const named = (runtime, name) => captures.find((each) => each.runtime === runtime && each.case === name);
const linesOf = (capture) => readFileSync(join(CAPTURES, capture.stdout), 'utf8').split('\n');
const reportOf = (capture, exitCode = capture.exitCode) =>
  runtimes[capture.runtime].report({
    stdout: join(CAPTURES, capture.stdout),
    stderr: capture.stderr ? join(CAPTURES, capture.stderr) : undefined,
    exitCode,
    now: Date.parse(capture.capturedAt),
    zone: capture.tz,
  });

test.each(captures)('$runtime $case is $stop, with or without its exit code', async (capture) => {
  const { stop, until, window } = capture;
  expect(await reportOf(capture)).toMatchObject({ stop, until, window, reason: expect.stringMatching(/\w/) });
  expect(await reportOf(capture, null)).toMatchObject({ stop, until, window });
});

test.each(captures)('$runtime $case shows a reply only if the model gave one', (capture) => {
  const replied = capture.stop === 'finished' || capture.stop === 'budget';
  expect(linesOf(capture).some(runtimes[capture.runtime].showsReply)).toBe(replied);
});

test('a finished run has its conversation, last words and tokens', async () => {
  expect(await reportOf(named('claude', 'ok-commit'))).toMatchObject({
    conversation: '964377ca-bd17-4083-8955-287a992c71d5',
    summary: 'Committed the greeting.',
    tokens: { input_tokens: 200, output_tokens: 40, cost_usd: 0.0008 },
  });
  expect(await reportOf(named('codex', 'ok-shell'))).toMatchObject({
    conversation: '01a2d59e-49c8-7ea2-ba52-f89faf583184',
    summary: 'Wrote the greeting.',
    tokens: { input_tokens: 200, output_tokens: 40 },
  });
});

test('a capped run can be resumed, and a lost one cannot', async () => {
  expect(await reportOf(named('claude', 'cap-five-hour'))).toMatchObject({
    conversation: '7930cc7d-9ae1-472f-aaff-2be186006a2c',
    summary: '',
  });
  expect((await reportOf(named('claude', 'resume-unknown-id'))).conversation).toBeUndefined();
});

test('claude reports how full the window is, and paid overage', async () => {
  const window = { until: '2027-01-02T11:00:00.000Z', window: 'five_hour' };
  const warned = await reportOf(named('claude', 'ok-with-warning'));
  expect(warned.windowUse).toEqual({ percent: 92, ...window });
  expect(warned.overage).toBeUndefined();
  expect((await reportOf(named('claude', 'ok-on-overage'))).overage).toMatchObject({ stop: 'usage_capped', ...window });
});

test.each([
  ['claude', 'ok-without-structured-output'],
  ['claude', 'ok-structured-review'],
  ['codex', 'ok-structured-review'],
])('%s %s, which has no verdict of ours, is no review', async (runtime, name) => {
  expect((await reportOf(named(runtime, name))).review).toBeUndefined();
});

test.each([
  ['claude', 'ok-commit', [expect.stringMatching(/^\$ echo hello > greeting.txt/), 'Committed the greeting.']],
  ['claude', 'cap-five-hour', ["! You've hit your 5-hour limit · resets 11am (UTC)"]],
  ['codex', 'ok-shell', [expect.stringMatching(/^\$ .*echo hello/), 'Wrote the greeting.']],
  ['codex', 'quota-exceeded', ['! Quota exceeded. Check your plan and billing details.']],
])('%s %s reads as steps', (runtime, name, steps) => {
  expect(linesOf(named(runtime, name)).flatMap(runtimes[runtime].steps)).toEqual(steps);
});

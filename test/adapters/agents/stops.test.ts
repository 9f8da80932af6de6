import { jsonLines, reportOn } from './saved-run';

const INIT = { type: 'system', subtype: 'init', session_id: 'one' };
const SUCCESS = { type: 'result', subtype: 'success', is_error: false, result: 'Done.' };
const failure = (result, more = {}) => ({ ...SUCCESS, is_error: true, result, ...more });
const limit = (info) => ({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', ...info } });
const said = (text) => ({ type: 'assistant', message: { model: 'm', content: [{ type: 'text', text }] } });

const FAILING = {
  claude: (text) => ({ stdout: jsonLines(INIT, failure(text)) }),
  codex: (message) => ({ stdout: jsonLines({ type: 'turn.failed', error: { message } }) }),
  cursor: (stderr) => ({ stderr }),
};

test.each([
  ['claude', "You've hit your limit · resets 8pm (Asia/Tokyo)", '2026-04-15T09:43:47Z', '2026-04-15T11:00Z'],
  ['claude', "You've hit your session limit · resets 3:20am (Asia/Calcutta)", '2026-07-10T18:00Z', '2026-07-10T21:50Z'],
  [
    'claude',
    'You’ve hit your weekly limit ∙ resets Jul 15 at 12am (Australia/Melbourne)',
    '2026-07-10T18:00Z',
    '2026-07-14T14:00Z',
  ],
  ['claude', '5-hour limit reached - resets 3pm', '2026-07-10T12:00Z', '2026-07-10T15:00Z'],
  ['claude', 'Claude AI usage limit reached|1750780800', '2025-06-24T12:00Z', '2025-06-24T16:00Z'],
  [
    'codex',
    "You've hit your usage limit. Try again in 5 days 22 hours 11 minutes.",
    '2026-07-10T12:00Z',
    '2026-07-16T10:11Z',
  ],
  [
    'claude',
    'You have reached your specified API usage limits. You will regain access on 2026-08-01 at 00:00 UTC.',
    '2026-07-30T12:00Z',
    '2026-08-01T00:00Z',
  ],
  [
    'codex',
    'You’re out of Codex messages. Your rate limit resets on Jul 12, 2026, 5:04 AM. To continue using Codex, add credits or upgrade to Pro today.',
    '2026-07-08T12:00Z',
    '2026-07-12T05:04Z',
  ],
  [
    'cursor',
    "ActionRequiredError: You've hit your usage limit. Set a Spend Limit. Your usage limits will reset when your monthly cycle ends on 10/26/2026.",
    '2026-10-02T12:00Z',
    '2026-10-26T00:00Z',
  ],
])('%s: %s', async (runtime, text, now, until) => {
  const expected = { stop: 'usage_capped', until: new Date(until).toISOString() };
  expect(await reportOn(runtime, { ...FAILING[runtime](text), now })).toMatchObject(expected);
  expect(await reportOn(runtime, { stdout: text, now })).toMatchObject(expected);
});

test.each([
  ['codex', 'Your workspace is out of credits. Add credits to continue.', 'billing'],
  ['codex', 'To use Codex with your ChatGPT plan, upgrade to Plus.', 'billing'],
  ['codex', 'stream disconnected before completion', 'outage'],
  ['codex', 'unexpected status 502 Bad Gateway', 'outage'],
  ['codex', 'Your access token could not be refreshed. Please log out and sign in again.', 'auth'],
  ['codex', 'Tool schema at line 429 is invalid', 'failed'],
  ['claude', 'Not logged in · Please run /login', 'auth'],
  ['claude', "You've hit your org's monthly spend limit", 'billing'],
  ['claude', 'Your usage allocation has been disabled by your admin', 'billing'],
  ['claude', 'Prompt is too long', 'conversation_lost'],
  ['cursor', 'Authentication required. Run cursor-agent login first.', 'auth'],
  ['cursor', 'Sandbox mode is enabled but not available on this system.', 'sandbox_unavailable'],
  ['cursor', 'Unknown option', 'failed'],
])('%s: "%s" is %s', async (runtime, text, stop) => {
  expect(await reportOn(runtime, FAILING[runtime](text))).toMatchObject({
    stop,
    reason: expect.stringContaining(text),
  });
});

test.each([
  [
    'a model of its own',
    { rateLimitType: 'seven_day_opus', resetsAt: 1798887600000 },
    { stop: 'usage_capped', until: '2027-01-02T11:00:00.000Z', window: 'seven_day_opus' },
  ],
  ['no reset', { rateLimitType: 'five_hour' }, { stop: 'usage_capped', until: null }],
  ['credits required', { rateLimitType: 'five_hour', errorCode: 'credits_required' }, { stop: 'billing' }],
  [
    'no credits and no window',
    { overageDisabledReason: 'out_of_credits', canUserPurchaseCredits: false },
    { stop: 'billing', reason: expect.stringContaining('cannot buy') },
  ],
  ['an unknown window', { rateLimitType: 'lunar' }, { stop: 'billing', reason: expect.stringContaining('lunar') }],
  ['no window', {}, { stop: 'throttled' }],
  ['overage in use', { rateLimitType: 'five_hour', isUsingOverage: true }, { stop: 'failed' }],
])('claude, rejected with %s', async (_, info, expected) => {
  expect(await reportOn('claude', { stdout: jsonLines(INIT, limit(info), failure('It went wrong.')) })).toMatchObject(
    expected,
  );
});

test("a model's limit is told from the account's by its words too", async () => {
  const report = await reportOn('claude', FAILING.claude('Opus weekly limit reached ∙ resets Jul 15, 9am'));
  expect(report).toMatchObject({ stop: 'usage_capped', window: 'seven_day_opus' });
});

test('a denial is reported even by a run that was killed, and quoted source code is none', async () => {
  const call = (id, name, input) => ({
    type: 'assistant',
    message: { content: [{ type: 'tool_use', id, name, input }] },
  });
  const result = (tool_use_id, content) => ({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id, content }] },
  });
  const stdout = jsonLines(
    INIT,
    call('a', 'Write', { file_path: '.npmrc' }),
    { type: 'system', subtype: 'permission_denied', tool_use_id: 'a' },
    call('b', 'Bash', { command: 'cat errors.js' }),
    result('b', "throw new Error('x: Read-only file system');"),
  );
  expect((await reportOn('claude', { stdout })).denied).toEqual(['Write .npmrc']);
});

test('the last result decides', async () => {
  const capped = [limit({ rateLimitType: 'five_hour' }), failure('Capped.')];
  expect((await reportOn('claude', { stdout: jsonLines(INIT, ...capped, said('On.'), SUCCESS) })).stop).toBe(
    'finished',
  );
  expect((await reportOn('claude', { stdout: jsonLines(INIT, SUCCESS, ...capped) })).stop).toBe('usage_capped');
});

test("a model's words about a limit are not a cap, even in a run that was cut short", async () => {
  const stdout = jsonLines(INIT, said("You've hit your limit · resets 3pm"));
  expect(await reportOn('claude', { stdout })).toMatchObject({ stop: 'interrupted', conversation: 'one' });
});

test('a torn last line, CRLF, a byte order mark and stray text change nothing', async () => {
  const whole = jsonLines(INIT, limit({ rateLimitType: 'five_hour', resetsAt: 1798887600 }), failure('Capped.'));
  for (const stdout of [whole.slice(0, -12), `\ufeff${whole.replaceAll('\n', '\r\n')}`, `note\nnull\n\n${whole}`]) {
    expect(await reportOn('claude', { stdout })).toMatchObject({
      stop: 'usage_capped',
      until: '2027-01-02T11:00:00.000Z',
      conversation: 'one',
    });
  }
});

test('a summary is clipped', async () => {
  const { summary } = await reportOn('claude', { stdout: jsonLines({ ...SUCCESS, result: 'x'.repeat(90_000) }) });
  expect(summary).toHaveLength(20_000);
});

test("cursor's review is its last message", async () => {
  const answer = 'Here it is.\n```json\n{"verdict":"approved","summary":"Good.","findings":[]}\n```';
  const stdout = jsonLines(INIT, said('Reading.'), said(answer), { ...SUCCESS, result: `Reading.${answer}` });
  expect(await reportOn('cursor', { stdout, exitCode: 0 })).toMatchObject({
    stop: 'finished',
    conversation: 'one',
    review: { verdict: 'approved' },
  });
});

test('what cursor or its sandbox refused is reported, and a file that quotes a refusal is not', async () => {
  const call = (tool, result, args?) => ({
    type: 'tool_call',
    subtype: 'completed',
    tool_call: { [`${tool}ToolCall`]: { args, result } },
  });
  const refusal = "touch: cannot touch '/etc/x': Read-only file system";
  const stdout = jsonLines(
    { ...INIT, cwd: '/work' },
    call('shell', { rejected: { command: 'git push', reason: '' } }),
    call('shell', { permissionDenied: { error: 'Command blocked' } }, { command: 'rm -r x' }),
    call('edit', { writePermissionDenied: { path: '/work/.npmrc' } }),
    call('shell', { failure: { exitCode: 1, stderr: `${refusal}\n` } }),
    call('read', { success: { content: 'x: Operation not permitted' } }),
    call('grep', { success: null }),
    SUCCESS,
  );
  const { denied } = await reportOn('cursor', { stdout, exitCode: 0 });
  expect(denied).toEqual(['$ git push', '$ rm -r x', 'edit .npmrc', refusal]);
});

describe('the command runtime', () => {
  test.each([
    [
      'exit 0',
      { exitCode: 0, result: '', stdout: 'Did it.\n' },
      { stop: 'finished', summary: 'Did it.', review: undefined },
    ],
    [
      'exit 3',
      { exitCode: 3, result: '', stderr: 'No disk.' },
      { stop: 'failed', reason: 'The agent exited with code 3. No disk.' },
    ],
    ['a kill', { exitCode: 137, result: '' }, { stop: 'interrupted' }],
    ['a lost process', { exitCode: null, result: '' }, { stop: 'interrupted' }],
    [
      'a cap',
      { result: '\ufeff{"stop":"usage_capped","until":"2027-01-02T16:00+01:00","reason":"Full."}' },
      { stop: 'usage_capped', until: '2027-01-02T15:00:00.000Z', reason: 'Full.' },
    ],
    ['an approval with exit 1', { result: '{"verdict":"approved"}' }, { stop: 'failed', review: undefined }],
    [
      'a torn result',
      { exitCode: 0, result: '{"verdict":"appr' },
      { stop: 'failed', reason: expect.stringContaining('JSON') },
    ],
    [
      'an unknown stop',
      { exitCode: 0, result: '{"stop":"tired"}' },
      { stop: 'failed', reason: expect.stringContaining('stop:') },
    ],
    [
      'a bad time',
      { exitCode: 0, result: '{"stop":"usage_capped","until":"soon"}' },
      { stop: 'failed', reason: expect.stringContaining('until:') },
    ],
  ])('%s', async (_, run, expected) => {
    expect(await reportOn('command', run)).toMatchObject(expected);
  });
});

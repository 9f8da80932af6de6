import { capFor } from '../support/agents';
import { until } from '../support/world';
import { claudeCap, codexCap } from './support/mock-model.mjs';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
  real.world.write('user/second/config.toml', real.world.read('user/.codex/config.toml'));
});
afterAll(() => real.close());

// Each test has accounts of its own, so that one's cap does not hold up the next.
let accounts = 0;
function configure(claude = {}, codex = {}, { limits, profiles } = {}) {
  const profile = (runtime, more) => ({ runtime, account: `${runtime}-${++accounts}`, ...more });
  real.world.configure({
    pools: { agents: { capacity: 2 } },
    limits: { backoff_first: '1s', ...limits },
    profiles: {
      claude: profile('claude', claude),
      codex: profile('codex', codex),
      'claude-reviewer': profile('claude'),
      ...profiles,
    },
  });
}

const inSeconds = (seconds) => new Date(Math.ceil(Date.now() / 1000 + seconds) * 1000);
const FIRST_HALF = { shell: 'echo hello >greeting.txt; echo $((6 * 7))-before-the-cap' };
const SECOND_HALF = { shell: 'echo world >>greeting.txt' };
const greetingOf = ({ branch }) => real.world.git(real.world.repo, 'show', `${branch}:greeting.txt`);
const runsOf = ({ events }) => events.filter(({ type }) => type === 'run_started');
const lastAsked = (cli) => JSON.stringify(real.asked[cli].at(-1).body);

test.each([
  ['', false],
  [', through kill -9 during the wait', true],
])('claude is capped mid-run, resumed in the same conversation and approved%s', async (_, crash) => {
  configure();
  let resetsAt;
  const cap = () => {
    resetsAt = inSeconds(5);
    return claudeCap({ resetsAt });
  };
  real.script.claude.push(FIRST_HALF, cap, SECOND_HALF);
  const id = await real.add('claude', 'claude-reviewer');
  await real.world.reaches(id, ({ last_stop }) => last_stop);
  if (crash) await real.world.crash();

  const task = await real.world.reaches(id, 'done');
  expect(task).toMatchObject({ round: 1, reviews: [{ verdict: 'approved', head: task.head }] });
  expect(real.starts(id)).toEqual(['claude developer', 'claude developer', 'claude reviewer']);
  expect(runsOf(task)[1]).toMatchObject({ resumed: true });
  expect(Date.parse(runsOf(task)[1].at)).toBeGreaterThanOrEqual(resetsAt.getTime());
  expect(lastAsked('claude')).toContain('42-before-the-cap');
  expect(real.world.git(real.world.repo, 'diff', '--name-only', 'main', task.branch)).toBe('greeting.txt');
  expect(greetingOf(task)).toBe('hello\nworld');
  expect(task.usage.profiles.claude).toMatchObject({ runs: 2, input_tokens: 300, cost_usd: expect.closeTo(0.0012, 6) });
});

test('claude works on through kill -9 during its run, and is started once', async () => {
  configure();
  const crash = () => real.world.crash().then(() => SECOND_HALF);
  const before = real.asked.claude.length;
  real.script.claude.push(FIRST_HALF, crash);
  const id = await real.add('claude', 'claude-reviewer');
  // No command is typed meanwhile, so the last turn is taken with no daemon at all.
  await until(() => real.asked.claude.length === before + 3);
  expect(greetingOf(await real.world.reaches(id, 'done'))).toBe('hello\nworld');
  expect(real.starts(id)).toEqual(['claude developer', 'claude reviewer']);
});

test.each([
  ['claude-reviewer', 'claude'],
  ['codex', 'codex'],
])('a task capped on claude is finished by codex, and reviewed by %s', async (reviewer, cli) => {
  configure({ fallback: 'codex' });
  const findings = [{ file: 'greeting.txt', line: 2, blocking: true, text: 'Sign the greeting.' }];
  real.script.claude.push(FIRST_HALF, claudeCap({ resetsAt: inSeconds(3600) }));
  real.script.codex.push(SECOND_HALF, { text: 'Greeted.' }, { shell: 'echo me >>greeting.txt' });
  real.reviews[cli].push({ structured: { verdict: 'changes_requested', summary: 'Close.', findings } });
  const id = await real.add('claude', reviewer);

  const task = await real.world.reaches(id, 'done');
  const round = ['codex developer', `${cli} reviewer`];
  expect(real.starts(id)).toEqual(['claude developer', ...round, ...round]);
  expect(task.reviews.map(({ verdict }) => verdict)).toEqual(['changes_requested', 'approved']);
  expect(lastAsked('codex')).toMatch(/Hand-over.*greeting\.txt.*Greeted\..*Sign the greeting/s);
  expect(greetingOf(task)).toBe('hello\nworld\nme');
  expect((await real.world.ok(['task', 'logs', id])).lines).toEqual(
    expect.arrayContaining([`$ ${FIRST_HALF.shell}`, 'Greeted.']),
  );
});

test("codex's cap holds a task until the minute is over, or until an operator resumes it", async () => {
  configure();
  const resetsAt = inSeconds(3600);
  real.script.codex.push(FIRST_HALF, codexCap({ resetsAt }), SECOND_HALF);
  const id = await real.add('codex', 'codex');
  const late = Date.parse((await real.world.reaches(id, 'usage_cap')).waiting.until) - resetsAt.getTime();
  expect(late >= 0 && late <= 60_000).toBe(true);
  await real.world.ok(['task', 'resume', id]);
  expect(greetingOf(await real.world.reaches(id, 'done'))).toBe('hello\nworld');
  expect(lastAsked('codex')).toContain('42-before-the-cap');
});

test('an inherited API key reaches only a profile that may pay per use', async () => {
  configure({ env: { ANTHROPIC_BASE_URL: real.url, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' } }, { pay_per_use: true });
  real.script.claude.push(FIRST_HALF);
  const id = await real.add('claude', 'codex', { env: { ANTHROPIC_API_KEY: '+anthropic', CODEX_API_KEY: '+codex' } });
  await real.world.reaches(id, 'done');
  expect(real.starts(id)).toEqual(['claude developer+codex', 'codex reviewer+anthropic+codex']);
});

test('someone whose only login is an API key is told why it was not used', async () => {
  configure({ env: { ANTHROPIC_BASE_URL: '', HTTPS_PROXY: real.url } });
  const env = { ANTHROPIC_API_KEY: 'key', CLAUDE_CODE_OAUTH_TOKEN: undefined };
  const { action } = await real.world.reaches(await real.add('claude', 'claude', { env }), 'needs_human');
  expect(action.reason).toMatch(/stopped, auth.*withheld ANTHROPIC_API_KEY.*pay_per_use: true/);
});

test("no run starts with a gateway's address and not its key, until the profile may pay per use", async () => {
  const profiles = { capped: real.world.agent('capped', capFor(3600), { fallback: 'claude' }) };
  configure({}, {}, { profiles });
  const env = { ANTHROPIC_AUTH_TOKEN: 'gateway-key' };
  const said = /gateway in ANTHROPIC_BASE_URL.*withheld ANTHROPIC_AUTH_TOKEN.*pay_per_use: true/;
  const refused = await real.world.run(['task', 'add', 'Work', '--developer', 'codex', '--reviewer', 'claude'], {
    env,
  });
  expect(refused).toMatchObject({
    code: 4,
    receipt: { code: 'GATEWAY_KEY_WITHHELD', error: expect.stringMatching(said) },
  });

  const id = await real.add('capped', 'codex', { env });
  expect((await real.world.reaches(id, 'needs_human')).action.reason).toMatch(said);
  expect(real.starts(id)).toEqual([]);

  configure({ pay_per_use: true }, {}, { profiles });
  real.script.claude.push(FIRST_HALF);
  await real.world.ok(['task', 'resume', id]);
  expect(greetingOf(await real.world.reaches(id, 'done'))).toBe('hello');
});

test("one model's cap leaves the account's other models running", async () => {
  const on = (model, fallback) => ({ runtime: 'claude', account: 'shared', model, fallback });
  configure({}, {}, { profiles: { big: on('opus', 'small'), small: on('sonnet'), lone: on('opus') } });
  real.script.claude.push(claudeCap({ resetsAt: inSeconds(5 * 86_400), window: 'seven_day_opus' }), FIRST_HALF);
  const id = await real.add('big', 'lone');
  const task = await real.world.reaches(
    id,
    ({ status, waiting }) => status === 'reviewing' && waiting?.reason === 'usage_cap',
  );
  expect(runsOf(task)).toMatchObject([{ profile: 'big' }, { profile: 'small', resumed: true }]);
  const { accounts } = await real.world.ok(['account', 'list']);
  expect(accounts.filter(({ name, cap }) => cap && name.startsWith('shared'))).toMatchObject([
    { name: 'shared:opus', profiles: ['big', 'lone'] },
  ]);

  await real.world.ok(['account', 'clear', 'shared']);
  await real.world.reaches(id, 'done');
});

test('a result is accepted from a claude that lives on, and what it was denied is reported', async () => {
  configure();
  const hook = { tool: 'Write', input: { file_path: '.husky/pre-commit', content: 'npm test' } };
  const background = { tool: 'Bash', input: { command: 'sleep 3600', run_in_background: true } };
  real.script.claude.push(FIRST_HALF, hook, background);
  const id = await real.add('claude', 'codex');
  const task = await real.world.reaches(id, 'done');
  expect(real.starts(id)).toEqual(['claude developer', 'codex reviewer']);
  expect(task.events.filter(({ type }) => type === 'denied')).toMatchObject([
    { role: 'developer', reason: 'Write .husky/pre-commit' },
  ]);
  expect(task.summary).toMatch(/^Done\..*denied.*- Write \.husky\/pre-commit$/s);
  expect(real.requests.at(-1).text).toContain('- Write .husky/pre-commit');
  expect(real.world.git(task.repo, 'log', '-1', '--format=%B', task.branch)).not.toContain('denied');
});

test('a list of denials is no answer', async () => {
  configure({}, {}, { limits: { retries: 0 } });
  const hook = { tool: 'Write', input: { file_path: '.husky/pre-commit', content: 'npm test' } };
  // claude asks again when a reply is empty.
  real.script.claude.push(hook, { text: ' ' }, { text: ' ' });
  const id = await real.add('claude', 'codex');
  const { action } = await real.world.reaches(id, (task) => task.action || task.finished_at);
  real.script.claude.length = 0;
  expect(action.reason).toMatch(/changed nothing.*- Write \.husky\/pre-commit/s);
  await real.world.ok(['task', 'cancel', id]);
});

test('a silent agent is ended and resumed, but not while its command works', async () => {
  configure({}, {}, { limits: { silence: '5s' } });
  const clis = ['claude', 'codex'];
  for (const cli of clis) real.script[cli].push({ shell: `sleep 7; ${FIRST_HALF.shell}` }, { hang: true }, SECOND_HALF);
  for (const id of await Promise.all(clis.map((cli) => real.add(cli, cli)))) {
    const task = await real.world.reaches(id, 'done');
    expect(task.events).toContainEqual(
      expect.objectContaining({ stop: 'interrupted', reason: expect.stringContaining('limits.silence') }),
    );
    expect(runsOf(task)).toContainEqual(expect.objectContaining({ role: 'developer', resumed: true }));
    expect(greetingOf(task)).toBe('hello\nworld');
  }
});

test('a conversation that fails twice is replaced, and an invalid verdict is explained to the next review', async () => {
  configure();
  const error = { type: 'invalid_request_error', message: '`tool_use` ids were found without `tool_result` blocks.' };
  const refuseHistory = ({ toolResults }) => {
    if (toolResults === 0) return SECOND_HALF;
    real.script.claude.push(refuseHistory);
    return { status: 400, body: { type: 'error', error } };
  };
  real.script.claude.push(FIRST_HALF, refuseHistory);
  real.reviews.codex.push({ text: '{"verdict":"lgtm"}' }, { text: 'I have read it.\n\n{"verdict":"approved"}' });
  const task = await real.world.reaches(await real.add('claude', 'codex'), 'done');
  expect(runsOf(task).map(({ role, resumed }) => (resumed ? 'resumed' : role))).toEqual([
    'developer',
    'resumed',
    'developer',
    'reviewer',
    'reviewer',
  ]);
  expect(lastAsked('claude')).toMatch(/Hand-over.*greeting\.txt/);
  expect(real.requests.at(-1).text).toMatch(/not a valid verdict\s+verdict: .*lgtm/s);
});

test('an expired login is one inbox item, and one answer resumes its tasks', async () => {
  configure();
  const expired = { status: 401, body: { error: { message: 'Your token has expired.' } } };
  real.script.codex.push(...Array(50).fill(expired));
  const ids = await Promise.all([1, 2].map(() => real.add('codex', 'codex')));
  for (const id of ids) await real.world.reaches(id, 'needs_human');
  const items = (await real.world.ok(['inbox'])).inbox.filter(({ task_id }) => ids.includes(task_id));
  expect(items.map(({ task_ids }) => task_ids.toSorted())).toEqual([ids.toSorted()]);

  real.script.codex.fill(({ toolResults }) => (toolResults ? { text: 'Done.' } : FIRST_HALF));
  await real.world.ok(['task', 'resolve', items[0].task_id, 'resume']);
  for (const id of ids) await real.world.reaches(id, 'done');
  real.script.codex.length = 0;
});

const unified = (fields) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, String(value)]),
  );
const HEADERS = {
  overage: (reset) =>
    unified({ status: 'rejected', reset, 'representative-claim': 'five_hour', 'overage-status': 'allowed' }),
  claude92: (reset) => unified({ status: 'allowed', '5h-utilization': 0.92, '5h-reset': reset }),
  codex: (percent) => (reset) => ({
    'x-codex-primary-used-percent': String(percent),
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': String(reset),
  }),
};

test.each([
  ['claude', 'on paid overage', {}, HEADERS.overage, /paid for by use/],
  ['codex', 'on credits', {}, HEADERS.codex(100), /paid for by use/],
  ['claude', 'past pause_at', { pause_at: 90 }, HEADERS.claude92, /92%.*90/],
  ['codex', 'past pause_at on a second login', { pause_at: 90, login_dir: '~/second' }, HEADERS.codex(92), /92%.*90/],
])('no run of %s starts %s', async (cli, _, profile, headersFor, detail) => {
  configure(profile, profile);
  const reset = inSeconds(3600);
  const headers = headersFor(reset.getTime() / 1000);
  real.script[cli].push(FIRST_HALF, { text: 'Done.', headers });
  const id = await real.add(cli, cli);
  const task = await real.world.reaches(id, 'usage_cap');
  expect(task).toMatchObject({
    waiting: { until: reset.toISOString(), detail: expect.stringMatching(detail) },
  });
  expect(real.starts(id)).toEqual([`${cli} developer`]);
});

test('with pay_per_use, work goes on in overage', async () => {
  configure({ pay_per_use: true });
  const headers = HEADERS.overage(inSeconds(3600).getTime() / 1000);
  real.script.claude.push({ ...FIRST_HALF, headers }, { text: 'Done.', headers });
  expect(greetingOf(await real.world.reaches(await real.add('claude', 'claude'), 'done'))).toBe('hello');
});

test('ten tasks on one account cost at most one capped run for each slot', async () => {
  configure();
  real.script.claude.push(...Array(10).fill(claudeCap({ resetsAt: inSeconds(3600) })));
  const ids = await Promise.all(Array.from({ length: 10 }, () => real.add('claude', 'claude')));
  for (const id of ids) await real.world.reaches(id, 'usage_cap');
  expect(ids.flatMap(real.starts).length).toBeLessThanOrEqual(2);
  real.script.claude.length = 0;
});

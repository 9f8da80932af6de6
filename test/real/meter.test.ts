import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/world';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
});
afterEach(() => {
  for (const replies of Object.values(real.script)) replies.length = 0;
});
afterAll(() => real.close());

let accounts = 0;
function configure(cli, settings = {}, isNew = true) {
  const account = `${cli}-${isNew ? ++accounts : accounts}`;
  real.world.configure({ profiles: { [cli]: { runtime: cli, account, ...settings } } });
  return account;
}
const add = (cli, ...flags) => real.world.add('Count', ['--developer', cli, '--reviewer', cli, ...flags]);
const inAnHour = () => Math.ceil(Date.now() / 1000) + 3600;

const METER = {
  claude: (percent, reset) => ({
    'anthropic-ratelimit-unified-status': 'allowed',
    'anthropic-ratelimit-unified-5h-utilization': String(percent / 100),
    'anthropic-ratelimit-unified-5h-reset': String(reset),
    'anthropic-ratelimit-unified-7d-utilization': '0.65',
    'anthropic-ratelimit-unified-7d-reset': String(reset + 86_400),
  }),
  codex: (percent, reset) => ({
    'x-codex-primary-used-percent': String(percent),
    'x-codex-primary-window-minutes': '300',
    'x-codex-primary-reset-at': String(reset),
  }),
};

/** A command that lasts until the test puts `go` in the worktree, and leaves a file if it was not cut short. */
const SLOW = { shell: 'touch begun; until [ -e go ]; do sleep 0.05; done; echo $((6 * 7))-whole | tee whole.txt' };
/** The model never answers, so a run that gets here ends only by being stopped. */
const NEVER = { hang: true };

async function duringSlowCommand(id, work) {
  const { worktree } = await real.world.task(id);
  await until(() => existsSync(`${worktree}/begun`));
  await work();
  real.world.write(`${worktree}/go`, '');
}

async function expectResumed(cli, id) {
  const task = await real.world.reaches(id, 'done');
  const started = task.events.filter(({ type, role }) => type === 'run_started' && role === 'developer');
  expect(started.map(({ resumed }) => resumed)).toEqual([undefined, true]);
  expect(real.world.git(real.world.repo, 'show', `${task.branch}:whole.txt`)).toBe('42-whole');
  expect(JSON.stringify(real.asked[cli].at(-1).body)).toContain('42-whole');
  return task;
}

test.each(['claude', 'codex'])('the meter stops %s between two commands, and its conversation resumes', async (cli) => {
  const name = configure(cli, { pause_at: { five_hour: 60, seven_day: 70 } });
  const reset = inAnHour();
  real.script[cli].push({ ...SLOW, headers: METER[cli](62, reset) }, NEVER);
  const id = await add(cli);
  await duringSlowCommand(id, async () => {
    // claude tells what it has used with its reply, and codex after the command.
    if (cli === 'claude') await real.world.reaches(id, ({ usage }) => usage.input_tokens === 100);
  });

  const task = await real.world.reaches(id, 'usage_cap');
  expect(task).toMatchObject({
    status: 'developing',
    waiting: { until: new Date(reset * 1000).toISOString(), detail: expect.stringMatching(/62%.*60/) },
    usage: { input_tokens: 100, output_tokens: 20 },
  });
  const account = (await real.world.query('status')).accounts.find((each) => each.name === name);
  expect(account.windows[0]).toMatchObject({ window: 'five_hour', percent: 62, read_at: expect.any(String) });

  real.script[cli].length = 0;
  await real.world.ok(['account', 'clear', name]);
  expect((await expectResumed(cli, id)).usage.input_tokens).toBe(300);
});

test('codex finishes its command when its hours end, and goes on when they begin', async () => {
  configure('codex');
  real.script.codex.push(SLOW, NEVER);
  const id = await add('codex');
  const hour = (ahead) => `${(new Date().getUTCHours() + ahead) % 24}:00`;
  await duringSlowCommand(id, async () => {
    configure('codex', { hours: `${hour(3)}-${hour(4)}` }, false);
    // Several ticks of the watcher, in any of which it could wrongly end the command.
    await sleep(700);
  });
  await real.world.reaches(id, 'schedule');
  real.script.codex.length = 0;
  configure('codex', {}, false);
  await expectResumed('codex', id);
});

test('claude stops at a limit on cost, and goes on in the same conversation when it is raised', async () => {
  configure('claude');
  // Each reply of the mock costs $0.0004.
  real.script.claude.push(...Array(20).fill({ shell: 'echo more >>work.txt' }));
  const id = await add('claude', '--max-cost', '0.001');
  const { usage, action } = await real.world.reaches(id, 'needs_human');
  expect([usage.cost_usd, action.cause]).toEqual([expect.closeTo(0.0012, 6), 'budget']);
  real.script.claude.length = 0;
  await real.world.ok(['task', 'resume', id, '--max-cost', '1']);
  const task = await real.world.reaches(id, 'done');
  expect(task.events.filter(({ resumed }) => resumed)).toHaveLength(1);
  expect(task.usage.cost_usd).toBeCloseTo(0.002, 6);
});

test('codex is asked for its windows before a run, with no model turn', async () => {
  const reset = inAnHour();
  const window = (used_percent, limit_window_seconds) => ({
    used_percent,
    limit_window_seconds,
    reset_after_seconds: 3600,
    reset_at: reset,
  });
  const rate_limit = {
    allowed: true,
    limit_reached: false,
    primary_window: window(10, 18_000),
    secondary_window: window(75, 604_800),
  };
  const backend = createServer(({ url }, response) => {
    response.writeHead(url === '/backend-api/wham/usage' ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ plan_type: 'plus', rate_limit }));
  });
  await new Promise((resolve) => backend.listen(0, '127.0.0.1', resolve));
  const claims = {
    'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: 'a', chatgpt_user_id: 'u' },
  };
  const token = `e30.${Buffer.from(JSON.stringify({ ...claims, exp: reset + 86_400 })).toString('base64url')}.eA`;
  const tokens = { id_token: token, access_token: token, refresh_token: 'dummy', account_id: 'a' };
  real.world.write('user/plan/auth.json', JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date() }));
  const address = `chatgpt_base_url = "http://127.0.0.1:${backend.address().port}/backend-api/"`;
  real.world.write('user/plan/config.toml', `${address}\n${real.world.read('user/.codex/config.toml')}`);
  try {
    const name = configure('codex', { pause_at: { seven_day: 70 }, login_dir: '~/plan' });
    const requests = real.requests.length;
    const { waiting } = await real.world.reaches(await add('codex'), 'usage_cap');
    expect(waiting.detail).toMatch(/75% of the seven-day/);
    const { stdout } = await real.world.spawn(['account', 'list']).done;
    expect(stdout).toMatch(new RegExp(`${name}.*five-hour 10%, resets .*, read \\d+s ago\n.*seven-day 75%`));
    expect(real.requests).toHaveLength(requests);
  } finally {
    backend.close();
  }
});

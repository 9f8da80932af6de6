import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { isListening } from '../../../src/daemon/server/embedded-server';
import { APPROVE, DEVELOP } from '../../support/agents';
import { http, siteAt } from '../../support/web';
import { until, World } from '../../support/world';

const world = new World();
const TITLE = 'A private title';
const INBOX = { operation: 'inbox', request: 'a'.repeat(20) };
const open = async (name, flags: string[] = [], options?) =>
  siteAt((await world.ok([name, '--no-open', ...flags], options)).url);
let task;

beforeAll(async () => {
  const ask = (command) => `layby --json ${command} >>"$WORLD/asked"`;
  world.configure({
    profiles: {
      dev: world.agent('dev', `${DEVELOP}; echo "$GREETING" >"$WORLD/$LAYBY_TASK.greeting"`),
      ok: world.agent('ok', APPROVE),
      curious: world.agent(
        'curious',
        ['dashboard --no-open', 'ui --no-open', 'call dashboard', 'status'].map(ask).join('\n'),
      ),
    },
  });
  task = (await world.ok(['task', 'add', TITLE, '--reviewer', 'ok', '--wait'])).task;
});
afterAll(() => world.close());

test('nothing is served until it is asked for', () => {
  expect(readdirSync(world.home).filter((name) => /^(dashboard|ui)\.json$/.test(name))).toEqual([]);
  expect(JSON.parse(world.read('home/server.json')).flags).toContain('--headless');
});

describe.each([
  ['dashboard', '/api/call', INBOX],
  ['ui', '/api/v1/namespaces/layby/workflows', undefined],
  ['ui', '/api/codec/decode', { payloads: [] }],
])('%s, at %s', (name, path, body) => {
  let site;
  beforeAll(async () => {
    site = await open(name);
  });

  test('needs the token, and takes it from no cookie or query', async () => {
    const wrong = `${site.token.slice(0, -1)}é`;
    const tries = [
      {},
      { authorization: 'Bearer ' },
      { authorization: `Bearer ${wrong}` },
      { cookie: `token=${site.token}` },
    ];
    for (const headers of tries)
      expect((await http(`${site.origin}${path}?token=${site.token}`, { headers, body })).status).toBe(401);
    expect((await site.signedIn(path, { body })).status).toBe(200);
  });

  test('answers only to its own Host', async () => {
    for (const host of [`example.invalid:${site.port}`, `127.0.0.1.example.invalid:${site.port}`, '127.0.0.1:1'])
      expect((await site.signedIn(path, { body, headers: { host } })).status).toBe(403);
    expect((await site.signedIn(path, { body, headers: { host: `localhost:${site.port}` } })).status).toBe(200);
  });

  test('refuses any other Origin, another port on loopback too', async () => {
    for (const origin of ['https://example.invalid', 'null', 'http://127.0.0.1:1']) {
      const { status, headers } = await site.signedIn(path, { body, headers: { origin } });
      expect([status, headers['access-control-allow-origin']]).toEqual([403, undefined]);
    }
    expect((await site.signedIn(path, { body, headers: { origin: site.origin } })).status).toBe(200);
  });
});

test.each(['dashboard', 'ui'])('%s: the page has a policy, holds no data and sets no cookie', async (name) => {
  const site = await open(name);
  const [page, bare] = [await http(site.url), await http(site.origin)];
  expect([page.status, bare.status]).toEqual([200, 401]);
  expect(bare.text).toBe(page.text);
  expect(page.text).not.toContain(site.token);
  expect(page.headers['set-cookie']).toBeUndefined();
  expect(page.headers['content-security-policy']).toMatch(/default-src '(none|self)'.*frame-ancestors '(none|self)'/);
  expect(page.headers['content-security-policy']).not.toMatch(/\*|https?:|unsafe-eval/);
});

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('both, and the UI server behind them, listen on loopback alone', async () => {
  const { flags } = JSON.parse(world.read('home/server.json'));
  const ports = [(await open('dashboard')).port, (await open('ui')).port, Number(flags.at(-1))];
  const sockets = ['tcp', 'tcp6'].flatMap((table) =>
    world.lines(`/proc/net/${table}`).map((line) => line.trim().split(/\s+/)),
  );
  for (const port of ports.map((number) => number.toString(16).toUpperCase().padStart(4, '0'))) {
    const bound = sockets.filter(([, local, , state]) => state === '0A' && local.endsWith(`:${port}`));
    expect(bound.map(([, local]) => local)).toEqual([`0100007F:${port}`]);
  }
});

test('the feed needs the token too, and the token of the Temporal UI does not open the dashboard', async () => {
  const [dashboard, ui] = [await open('dashboard'), await open('ui')];
  const headers = { authorization: `Bearer ${ui.token}` };
  expect((await http(`${dashboard.origin}/api/feed`, { headers })).status).toBe(401);
});

test('payloads are sealed until the guarded codec opens them, and the Temporal UI changes nothing', async () => {
  const ui = await open('ui');
  const workflow = `/api/v1/namespaces/layby/workflows/task%2F${task.id}`;
  const { history } = JSON.parse((await ui.signedIn(`${workflow}/history`)).text);
  const sealed = history.events[0].workflowExecutionStartedEventAttributes.input.payloads[0];
  const foreign = { metadata: { encoding: btoa('json/plain') }, data: btoa('"queued"') };
  expect(atob(sealed.data)).not.toContain(TITLE);
  const { payloads } = JSON.parse(
    (await ui.signedIn('/api/codec/decode', { body: { payloads: [sealed, foreign] } })).text,
  );
  expect(JSON.parse(atob(payloads[0].data)).task.title).toBe(TITLE);
  expect(payloads[1]).toEqual(foreign);
  for (const path of ['/api/codec/encode', `${workflow}/terminate`, `${workflow}/signal/cancel`])
    expect(JSON.parse((await ui.signedIn(path, { body: {} })).text).failure.kind).toBe('not_allowed');
});

test("a browser's command line gets a code that works once, and the token is in no log or open file", async () => {
  const BROWSER = world.script('browser', 'echo "$1" >"$WORLD/opened"');
  const site = siteAt((await world.ok(['dashboard', task.id.slice(0, 4)], { env: { BROWSER } })).url);
  const opened = await until(() => world.lines('opened')[0]);
  expect(opened).toMatch(new RegExp(`\\?code=.+#/tasks/${task.id}$`));
  expect(opened).not.toContain(site.token);
  expect((await http(opened)).headers.location).toBe(`${site.origin}/?token=${site.token}`);
  expect((await http(opened)).status).toBe(401);

  const tokens = [site.token, (await open('ui')).token];
  const holders = readdirSync(world.home, { recursive: true, encoding: 'utf8' }).filter((name) => {
    const path = join(world.home, name);
    return (
      statSync(path).isFile() &&
      statSync(path).size < 2 ** 25 &&
      tokens.some((token) => readFileSync(path).includes(token))
    );
  });
  expect(holders.sort()).toEqual(['dashboard.json', 'ui.json']);
  for (const name of holders) expect(statSync(join(world.home, name)).mode & 0o777).toBe(0o600);
});

test('an agent inside a task gets no token', async () => {
  const { token } = await open('dashboard');
  await world.add('Look around', ['--developer', 'curious', '--reviewer', 'ok']);
  await until(() => world.lines('asked').length >= 4);
  const [dashboard, ui, called, status] = world.lines('asked').map((line) => JSON.parse(line));
  expect([dashboard.code, ui.code, called.outcome, status.outcome]).toEqual([
    'OPERATOR_ONLY',
    'OPERATOR_ONLY',
    'error',
    'ok',
  ]);
  expect(world.read('asked')).not.toContain(token);
});

test('a malformed, oversized or unlisted call is refused', async () => {
  const site = await open('dashboard');
  for (const body of ['{', 'null', { ...INBOX, operation: 'lock enter' }, { ...INBOX, request: '../x' }])
    expect((await site.signedIn('/api/call', { body })).status).toBe(400);
  const headers = { 'content-length': String(2 ** 22) };
  expect((await site.signedIn('/api/call', { body: '', headers })).status).toBe(413);
  const { failure } = await site.call('task add', { title: 'Lost' }, { cwd: 'no such folder' });
  expect(failure).toMatchObject({ kind: 'invalid', message: expect.stringContaining('is not a folder') });
});

test('a task from the page runs in the environment of `layby dashboard`, after a restart too, and is added once', async () => {
  const site = await open('dashboard', [], { env: { GREETING: 'from the dashboard command' } });
  await world.crash(['daemon']);
  await world.ok(['start']);
  await until(() => isListening(site.port));
  const add = () => site.call('task add', { title: 'From the page', reviewer: 'ok' }, { request: 'b'.repeat(20) });
  const { task_id } = (await add()).result;
  expect((await add()).result.task_id).toBe(task_id);
  expect((await world.reaches(task_id, 'done')).repo).toBe(world.repo);
  expect(world.lines(`${task_id}.greeting`)).toEqual(['from the dashboard command']);
  expect((await open('dashboard')).url).toBe(site.url);
});

test('--new-token signs browsers out, and so does finding the port taken', async () => {
  const first = await open('dashboard');
  const second = await open('dashboard', ['--new-token']);
  expect((await first.call('inbox')).failure.kind).toBe('unauthenticated');
  expect((await second.call('inbox')).result).toHaveProperty('inbox');

  await world.ok(['stop']);
  await until(async () => !(await isListening(second.port)));
  const other = createServer().listen(second.port, '127.0.0.1');
  await once(other, 'listening');
  const third = await open('dashboard').finally(() => other.close());
  expect(third.port).not.toBe(second.port);
  expect(third.token).not.toBe(second.token);
});

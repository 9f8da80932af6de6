import { APPROVE, answer, capFor, DEVELOP, onFirstRun, TRACE, waitForFile } from '../support/agents';
import { launchChromium } from '../support/browser';
import { until, World } from '../support/world';

const world = new World();
const MARKUP = '<img src=x onerror=alert(1)>';
let browser;
let context;
let page;
let url;
let trouble: string[];

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const sees = (text, within = page) => within.getByText(text).first().waitFor();
const visit = (route) => page.goto(`${new URL(url).origin}/#/${route}`);
const add = (title, developer, reviewer = 'ok') => world.add(title, ['--developer', developer, '--reviewer', reviewer]);

beforeAll(async () => {
  const findings = [{ file: MARKUP, line: 3, blocking: true, text: `Finding ${MARKUP}` }];
  world.configure({
    pools: { agents: { capacity: 4 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      ok: world.agent('ok', APPROVE),
      unpaid: world.agent('unpaid', `${onFirstRun(answer({ stop: 'billing', reason: 'Out of credit.' }))}\n${DEVELOP}`),
      planner: world.agent('planner', answer({ summary: 'Rewrite everything.' })),
      capped: world.agent('capped', `${TRACE}; ${capFor(7200)}`),
      slow: world.agent('slow', `echo first words; ${waitForFile('more')}; echo later words; ${waitForFile('never')}`),
      loud: world.agent('loud', `${DEVELOP}; echo 'Printed ${MARKUP}'; echo 'Written ${MARKUP}' >page.html`),
      picky: world.agent(
        'picky',
        `${onFirstRun(answer({ verdict: 'changes_requested', summary: 'No.', findings }))}\n${APPROVE}`,
      ),
    },
  });
  [browser, { url }] = await Promise.all([launchChromium(), world.ok(['dashboard', '--no-open'])]);
});
afterAll(async () => {
  await browser?.close();
  await world.close();
});

beforeEach(async () => {
  trouble = [];
  context = await browser.newContext();
  context.setDefaultTimeout(60_000);
  context.on(
    'request',
    (request) => /^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url()) && trouble.push(request.url()),
  );
  page = await context.newPage();
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && trouble.push(message.text()),
  );
  await page.goto(url);
});
afterEach(async () => {
  await context.close();
  expect(trouble).toEqual([]);
});

test('an empty page says what to type, and adds a task by keyboard alone', async () => {
  await sees('layby task add');
  await page.keyboard.press('n');
  await page.getByLabel('Title').waitFor();
  await page.keyboard.type('Typed in the page');
  await page.keyboard.press('Control+Enter');
  await page.getByRole('heading', { name: 'Typed in the page' }).waitFor();
  const id = page.url().split('/').at(-1);
  expect(await world.task(id)).toMatchObject({ title: 'Typed in the page', repo: world.repo });
  await world.ok(['task', 'cancel', id]);

  await page.keyboard.press('/');
  await page.getByRole('searchbox').waitFor();
  await page.keyboard.type('typed PAGE');
  for (const key of ['Escape', 'j', 'Enter']) await page.keyboard.press(key);
  await page.waitForURL(`**/tasks/${id}`);
});

test('an escalation appears by itself, and its answer reaches the agent', async () => {
  await sees('Nothing needs you');
  const id = await add('Needs credit', 'unpaid');
  const card = page.getByRole('form', { name: 'Needs credit' });
  await sees('Out of credit.', card);
  await until(async () => (await page.title()) === '(1) layby');
  await card.getByLabel('Note').fill('Topped up; carry on.');
  await button('Resume', card).click();
  await sees('Nothing needs you');
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('Topped up; carry on.');
});

test('a note on a plan, sent by keyboard, asks for a revision and does not approve it', async () => {
  const id = await world.add('Plan first', ['--plan', '--developer', 'planner']);
  await sees('Rewrite everything.');
  await page.getByLabel('Note').fill('Smaller, please.');
  await page.keyboard.press('Control+Enter');
  const task = await world.reaches(id, ({ events }) => events.some(({ type }) => type === 'resolved'));
  expect(task.events.find(({ type }) => type === 'resolved').choice).toBe('revise');
  await world.ok(['task', 'cancel', id]);
});

test('a capped task is parked, edited, given another agent and resumed', async () => {
  const id = await world.add('Hits the cap', ['--body', 'A wide brief.', '--developer', 'capped', '--reviewer', 'ok']);
  await sees(/in 1h 5\dm|in 2h/, page.getByRole('region', { name: 'Waiting' }));
  await page.getByRole('link', { name: /Hits the cap.*Waiting/ }).click();
  await button('Park').click();
  await sees('Needs you: parked');

  await button('Edit').click();
  expect(await page.getByLabel('Description').inputValue()).toBe('A wide brief.');
  await page.getByLabel('Description').fill('A narrower brief.');
  await button('Save').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await button('Swap').click();
  await page.getByRole('combobox', { name: 'Developer' }).selectOption('dev');
  await button('Swap', page.getByRole('dialog')).click();
  await sees('Developer swapped from capped to dev');
  await button('Resume').click();

  expect(await world.reaches(id, 'done')).toMatchObject({ developer: 'dev', round: 1 });
  expect(world.read(`${id}.developer.prompt`)).toContain('A narrower brief.');
  await visit('accounts');
  await button('Try now').click();
  await until(async () => (await world.ok(['status'])).accounts.length === 0);
});

test('a running task shows its log live, says why it cannot be swapped, and is cancelled', async () => {
  const id = await add('Takes a while', 'slow');
  await visit(`tasks/${id}/log`);
  await sees('first words');
  world.write('more', '');
  await sees('later words');
  await button('Swap').click();
  await sees(`The developer of ${id} is running.`, page.getByRole('alert'));
  await button('Cancel').click();
  await button('Cancel task').click();
  await button('Reopen').waitFor();
  expect((await world.task(id)).status).toBe('closed');
});

test('titles, findings, diffs and logs stay text, and no page is wider than a phone', async () => {
  const id = await add(`Title ${MARKUP} ${'w'.repeat(120)}`, 'loud', 'picky');
  await world.reaches(id, 'done');
  await page.setViewportSize({ width: 375, height: 700 });
  const routes = {
    overview: `Title ${MARKUP}`,
    tasks: `Title ${MARKUP}`,
    [`tasks/${id}`]: `Finding ${MARKUP}`,
    [`tasks/${id}/diff`]: `+Written ${MARKUP}`,
    [`tasks/${id}/log`]: `Printed ${MARKUP}`,
    pools: '0 of 4',
    waits: 'Nobody waits',
    accounts: 'Tokens in',
  };
  for (const [route, text] of Object.entries(routes)) {
    await visit(route);
    await sees(text);
    expect([route, await page.locator('main img').count()]).toEqual([route, 0]);
    expect([route, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([route, 375]);
  }
});

test("a lock's holder and line show, and a held place can be given up", async () => {
  await visit('pools');
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'first']);
  await world.run(['lock', 'acquire', 'e2e', '--owner', 'second', '--timeout', '1s']);
  await sees('Holds', page.getByRole('row', { name: 'first' }));
  await sees('#1 held', page.getByRole('row', { name: 'second' }));
  await button('Give up').click();
  await button("All this owner's places?").click();
  await page.getByRole('row', { name: 'second' }).waitFor({ state: 'detached' });
  expect((await world.ok(['lock', 'list'])).locks.find(({ name }) => name === 'e2e').queue).toEqual([]);
});

test('a question from outside a task is answered, which ends the wait for it', async () => {
  const { request_id } = await world.ok(['ask', 'Which region?']);
  const waiter = world.start(['wait', `guidance:request=${request_id}`]);
  await visit('waits');
  await sees(`guidance:request=${request_id}`);
  await visit('overview');
  await page.getByPlaceholder('Your answer').fill('Frankfurt.');
  await page.keyboard.press('Control+Enter');
  expect((await waiter.done).receipt.matched).toMatchObject([{ answer: 'Frankfurt.' }]);
});

test('a stack shows idle, and a teardown that fails comes to the first page until it is proven', async () => {
  const down = 'test -e "$WORLD/may-stop"';
  const cwd = world.makeRepo('shop', { 'layby.yaml': { stacks: { db: { provider: 'command', up: 'true', down } } } });
  const { lease_id } = await world.ok(['stack', 'up'], { cwd });
  await visit('pools');
  const stacks = page.getByRole('region', { name: 'Stacks', exact: true });
  await world.ok(['stack', 'done', lease_id]);
  await sees('Idle', stacks);
  await button('Tear down', stacks).click();
  await button('And its data?').click();
  await stacks.getByRole('alert').waitFor();
  await visit('overview');
  await sees('One thing needs you');
  world.write('may-stop', '');
  await button('Try again').click();
  await sees('Nothing needs you');
  await until(async () => (await world.ok(['stack', 'status', lease_id])).state === 'reaped');
});

test('the token leaves the address and is in no cookie; a reload keeps it, and another browser has none', async () => {
  await sees('Overview');
  expect(page.url()).not.toContain('token');
  expect(await context.cookies()).toEqual([]);
  await page.reload();
  await sees('Overview');
  const stranger = await browser.newPage();
  await stranger.goto(page.url());
  await sees('not signed in', stranger);
  await stranger.close();
});

test('an open page says that the daemon is away, and goes on with a half-typed note once it is back', async () => {
  const id = await add('Across a restart', 'unpaid');
  await page.getByLabel('Note').fill('Typed before the crash.');
  await world.crash();
  await sees('The daemon is away.');
  await button('Resume').click();
  await sees('The daemon did not answer.');
  await world.ok(['start']);
  await page.getByText('The daemon is away.').waitFor({ state: 'detached' });
  await button('Resume').click();
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('Typed before the crash.');
});

test("a task's page leads to the Temporal UI, with its payload, its summary and a filter by waiting reason", async () => {
  const title = 'Read __this__ in the UI';
  const id = await add(title, 'capped');
  await world.reaches(id, 'usage_cap');
  await visit(`tasks/${id}`);
  const [ui] = await Promise.all([context.waitForEvent('page'), button('History in the Temporal UI').click()]);
  await sees(`"title": "${title}"`, ui);

  await ui.getByText('User Metadata').first().click();
  const framed = () =>
    Promise.all(ui.frames().map((frame) => frame.innerText('body').then((text) => text.trim(), String)));
  const shows = (text) => until(async () => (await framed()).some(text));
  await shows((text) => text === title);
  await shows((text) => text.startsWith(`${title} · developing · round 1 of 3 · waiting: usage_cap`));

  const { host } = await world.task(id);
  const query = `LaybyWaiting="usage_cap" AND LaybyStatus="developing" AND LaybyHost="${host}"`;
  await ui.goto(new URL(`/namespaces/layby/workflows?${new URLSearchParams({ query })}`, ui.url()).href);
  await sees(`task/${id}`, ui);
  expect(await ui.getByRole('link', { name: /^task\// }).count()).toBe(1);
});

test('the page says when layby has restarted its server, and while it is unwell', async () => {
  const config = world.read('home/config.yaml');
  world.write('home/config.yaml', `${config}health: { check_every: 1s, server_memory_mb: 1, restart_gap: 1h }\n`);
  await sees('layby is unwell:');
  await sees('over its ceiling of 1 MB');
  world.write('home/config.yaml', config);
  await sees('layby restarted its server');
  await button('Dismiss').click();
  await page.getByText('layby restarted its server').waitFor({ state: 'detached' });
});

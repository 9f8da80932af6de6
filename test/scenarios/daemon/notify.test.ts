import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, answer, capFor, DEVELOP, waitForFile } from '../../support/agents';
import { startHook } from '../../support/hook';
import { until, World } from '../../support/world';

const world = new World();
const desktop = process.platform === 'darwin' ? 'osascript' : 'notify-send';
let hook: Awaited<ReturnType<typeof startHook>>;

const configure = (notify: object) =>
  world.configure({
    notify: { webhook: hook.url, command: `cd '${world.dir}'; cat >>told`, ...notify },
    limits: { backoff_first: '1s', backoff_longest: '1s' },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      rev: world.agent('rev', APPROVE),
      capped: world.agent('capped', capFor(3600)),
      expired: world.agent('expired', answer({ stop: 'auth' })),
      unsure: world.agent('unsure', answer({ verdict: 'needs_human', summary: 'Which one?', findings: [] })),
      asker: world.agent('asker', 'layby ask "Tabs or spaces?"; true'),
    },
  });
const add = (title = 'Write', developer = 'dev', reviewer = 'rev') =>
  world.add(title, ['--developer', developer, '--reviewer', reviewer]);
const about = (id: string) => (notice) => notice.subject.endsWith(id);
const told = (id: string) =>
  world
    .lines('told')
    .map((line) => JSON.parse(line))
    .filter(about(id));
const posted = (id: string) => hook.posts.filter(about(id));
const settled = () => until(() => JSON.parse(world.read('home/notices/outbox.json')).pending.length === 0);

beforeAll(async () => {
  hook = await startHook();
  world.env.DISPLAY = ':99';
  world.script(desktop, `printf '%s\\n' "$@" >>'${world.dir}/desktop'`);
});
beforeEach(() => {
  hook.status = 200;
  configure({});
});
afterAll(async () => {
  await world.close();
  hook.close();
});

test("a finished task is told of on each channel, and the task's text stays text", async () => {
  const title = 'Say <b>$(touch ran)</b> & "more" \\n';
  const id = await add(title);
  await until(() => told(id)[0]);
  await settled();
  const notice = { type: 'task_done', message: `${title}\nlayby/${id}`, next: `layby task show ${id}` };
  expect(told(id)).toMatchObject([notice]);
  const authorization = `Basic ${btoa('name:pass-word')}`;
  const headers = { 'idempotency-key': told(id)[0].id, authorization };
  expect(posted(id)).toMatchObject([{ ...notice, headers, text: expect.stringContaining('&lt;b&gt;') }]);
  const shown = desktop === 'osascript' ? title : 'Say &lt;b&gt;$(touch ran)&lt;/b&gt; &amp; "more" \\\\n';
  expect(world.lines('desktop')).toContain(shown);
  expect(existsSync(join(world.dir, 'ran'))).toBe(false);
});

test('a person is told of an action, a cap and a question, each once, however often the daemon restarts', async () => {
  const [unsure, capped, asker] = [await add('A', 'dev', 'unsure'), await add('B', 'capped'), await add('C', 'asker')];
  await world.reaches(unsure, 'needs_human');
  await world.reaches(capped, 'usage_cap');
  await world.reaches(asker, 'needs_human');
  await until(() => told('account/capped')[0]);
  await settled();
  const before = world.lines('told').length;
  await world.crash();
  await world.ok(['task', 'cancel', unsure]);
  await until(() => told(unsure)[1]);
  await settled();

  expect(world.lines('told')).toHaveLength(before + 1);
  expect(told(unsure).map(({ type }) => type)).toEqual(['needs_human', 'task_closed']);
  expect(told('account/capped')).toMatchObject([{ type: 'account_capped', title: expect.stringMatching(/until/) }]);
  expect(hook.posts.filter(({ title }) => title.includes(asker))).toMatchObject([
    { type: 'question', message: 'Tabs or spaces?' },
  ]);
});

test('a failing webhook is tried again through a crash, holds nothing up, and its URL is kept nowhere', async () => {
  hook.status = 503;
  const id = await add();
  await until(() => posted(id).length >= 2 && told(id)[0]);
  hook.status = 0;
  await until(() => posted(id).at(-1).status === 0);
  await world.reaches(await add(), 'done');
  const outbox = world.read('home/notices/outbox.json');

  await world.crash();
  hook.status = 200;
  await world.ok(['start']);
  await settled();
  expect(posted(id).filter(({ status }) => status === 200)).toHaveLength(1);
  expect(new Set(posted(id).map((post) => post.id)).size).toBe(1);
  expect(told(id)).toHaveLength(1);
  expect(world.read('home/daemon.log')).toContain('it answered 503');
  const files = readdirSync(world.home, { recursive: true, encoding: 'utf8' })
    .map((name) => join(world.home, name))
    .filter((path) => !path.endsWith('bin/temporal') && statSync(path, { throwIfNoEntry: false })?.isFile());
  expect(files.filter((path) => readFileSync(path).includes('secret-path'))).toEqual([join(world.home, 'config.yaml')]);
  expect(outbox).not.toMatch(/secret-path|pass-word/);
});

test('a command that is running at a crash is not run again', async () => {
  configure({ command: `WORLD='${world.dir}'; cat >>"$WORLD/told"; ${waitForFile('go')}` });
  const id = await add();
  await until(() => told(id)[0]);
  await world.crash();
  await world.ok(['start']);
  world.write('go', '');
  await settled();
  expect(told(id)).toHaveLength(1);
  await until(() => readdirSync(join(world.home, 'notices')).join() === 'outbox.json');
});

test('news that the daemon died before noting is told at the next start', async () => {
  const id = await add();
  await until(() => told(id)[0]);
  await settled();
  await world.ok(['stop']);
  const outbox = JSON.parse(world.read('home/notices/outbox.json'));
  delete outbox.seen[`task/${id}`];
  world.write('home/notices/outbox.json', JSON.stringify(outbox));
  world.write('told', '');
  await world.ok(['start']);
  await settled();
  expect(world.lines('told').map((line) => JSON.parse(line).subject)).toEqual([`task/${id}`]);
});

test('notify test says how each channel fared, and a bad URL is refused without being shown', async () => {
  configure({ desktop: false, command: 'echo "no $LAYBY_NOTICE_TYPE" >&2; exit 3' });
  expect(await world.run(['notify', 'test'])).toMatchObject({
    code: 4,
    receipt: { channels: [{ name: 'command', error: 'it exited 3: no test' }, { name: 'webhook' }] },
  });
  configure({ webhook: 'ftp://secret-path' });
  const { code, stdout } = await world.run(['notify', 'test']);
  expect([code, stdout]).toEqual([
    4,
    expect.stringContaining('notify.webhook: this value is not allowed; give an http or https URL'),
  ]);
  expect(stdout).not.toContain('secret-path');
});

test('a login that stops several tasks is told of once', async () => {
  const ids = await Promise.all([add('One', 'expired'), add('Two', 'expired')]);
  for (const id of ids) await world.reaches(id, 'needs_human');
  await settled();
  expect(ids.flatMap(posted)).toHaveLength(1);
});

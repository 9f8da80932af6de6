import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { Fleet, type Host } from '../../support/fleet';
import { isRunning, until } from '../../support/world';

const fleet = new Fleet();
const pools = { deploy: { scope: 'fleet' } };
const quick = (more = {}) => ({ pools, fleet: { silent_after: '4s', ...more } });
let steady: Host;
let flaky: Host;

const deploy = async (host: Host) => (await host.query('lock list')).locks.find(({ name }) => name === 'deploy');
const holding = (host: Host, name: string) =>
  host.start(['lock', 'run', 'deploy', '--', 'sh', '-c', `echo $$ >"$WORLD/${name}.pid"; ${waitForFile(name)}`]);

/** Only once the command runs, so that no stall of the machine can end it before it has begun. */
async function shortenLockExpiry() {
  flaky.amend(quick({ lock_expiry: '6s' }));
  await flaky.ok(['host', 'list']);
}

beforeAll(async () => {
  await fleet.start();
  [steady, flaky] = [fleet.host('steady', { pools }), fleet.host('flaky', quick())];
  await Promise.all([steady.ok(['start']), flaky.ok(['start'])]);
  await steady.sees('flaky', 'live');
});
afterAll(() => fleet.close());

test('a silent host gets no grant and keeps its place, which is served when it returns', async () => {
  await steady.ok(['lock', 'acquire', 'deploy']);
  const waiter = flaky.start(['lock', 'run', 'deploy', '--', 'echo', 'at last']);
  await until(async () => (await deploy(steady)).queue_length === 1);
  await flaky.freeze();
  expect((await steady.sees('flaky', 'silent')).stale_since).toMatch(/^\d{4}-/);

  await steady.ok(['lock', 'release', 'deploy']);
  await steady.ok(['lock', 'run', 'deploy', '--', 'true']);
  expect(await deploy(steady)).toMatchObject({ used: 0, queue: [{ host: 'flaky', position: 1 }] });
  flaky.thaw();
  expect(await waiter.done).toMatchObject({ code: 0, stdout: expect.stringContaining('at last') });
});

test('a short silence costs a holder nothing, and a host can start meanwhile', async () => {
  await flaky.ok(['lock', 'acquire', 'its-own']);
  const holder = holding(flaky, 'short');
  await until(() => flaky.read('short.pid'));
  await flaky.freeze();
  await steady.ok(['stop']);
  await steady.sees('flaky', 'silent');
  expect((await deploy(steady)).holders).toMatchObject([{ host: 'flaky', stale: expect.stringContaining('silent') }]);
  flaky.thaw();
  await steady.sees('flaky', 'live');
  flaky.write('short', '');
  expect((await holder.done).code).toBe(0);
});

test('a host that is cut off ends its command before the lock runs out', async () => {
  const holder = holding(flaky, 'frozen');
  const pid = Number(await until(() => flaky.read('frozen.pid')));
  await shortenLockExpiry();
  await flaky.freeze();
  await steady.ok(['lock', 'acquire', 'deploy']);
  expect(isRunning(pid)).toBe(false);

  flaky.thaw();
  expect(await holder.done).toMatchObject({ code: 143, receipt: { cut_off: true } });
  await steady.sees('flaky', 'live');
  expect((await deploy(flaky)).holders).toMatchObject([{ host: 'steady' }]);
  await steady.ok(['lock', 'release', 'deploy']);
});

test('so does one with no daemon and no `lock run` left, even if the command ignores SIGTERM', async () => {
  flaky.amend(quick());
  const script = `trap '' TERM; echo $$ >"$WORLD/deaf.pid"; ${waitForFile('never')}`;
  const holder = flaky.start(['lock', 'run', 'deploy', '--', 'sh', '-c', script]);
  const pid = Number(await until(() => flaky.read('deaf.pid')));
  holder.child.kill('SIGKILL');
  await shortenLockExpiry();
  await flaky.ok(['stop']);
  await steady.ok(['lock', 'acquire', 'deploy']);
  expect(isRunning(pid)).toBe(false);
  await until(() => flaky.processes().length === 0);
  await steady.ok(['lock', 'release', 'deploy']);
  await flaky.ok(['start']);
});

test('a host that was forgotten ends its command when it returns', async () => {
  flaky.amend(quick());
  const holder = holding(flaky, 'forgotten');
  await until(() => flaky.read('forgotten.pid'));
  await flaky.freeze();
  await steady.sees('flaky', 'silent');
  await steady.ok(['host', 'forget', 'flaky']);
  flaky.thaw('SIGKILL');
  await flaky.ok(['start']);
  expect((await holder.done).code).toBe(143);
  await steady.sees('flaky', 'live');
});

test('forgetting a host frees its locks and hides its tasks; if it returns, it cancels them', async () => {
  const profiles = {
    dev: flaky.agent('dev', `echo $$ >"$WORLD/agent.pid"; ${waitForFile('never')}; ${DEVELOP}`),
    reviewer: flaky.agent('reviewer', APPROVE),
  };
  flaky.amend({ ...quick(), profiles });
  const id = await flaky.add('Stranded', ['--developer', 'dev', '--reviewer', 'reviewer']);
  const agent = Number(await until(() => flaky.read('agent.pid')));
  await flaky.ok(['lock', 'acquire', 'deploy']);
  await flaky.freeze();
  await steady.sees('flaky', 'silent');
  for (const command of ['logs', 'cancel']) {
    expect(await steady.run(['task', command, id])).toMatchObject({ code: 5, receipt: { code: 'HOST_SILENT' } });
  }

  await steady.ok(['host', 'forget', 'flaky']);
  expect((await steady.ok(['host', 'list'])).hosts).toHaveLength(1);
  expect((await deploy(steady)).used).toBe(0);
  expect((await steady.ok(['status'])).tasks).toEqual([]);
  expect((await steady.ok(['lock', 'list'])).locks.map(({ scope }) => scope)).not.toContain('flaky');

  flaky.thaw();
  await steady.sees('flaky', 'live');
  await until(async () => (await steady.run(['task', 'show', id])).receipt.task?.status === 'closed');
  expect(isRunning(agent)).toBe(false);
});

test("a forgotten name can go to a new home, which inherits nothing, and is then the old one's no more", async () => {
  await flaky.ok(['stop']);
  await steady.sees('flaky', 'silent');
  await steady.ok(['host', 'forget', 'flaky']);
  const heir = fleet.host('flaky');
  expect((await heir.ok(['lock', 'acquire', 'its-own', '--no-wait'])).outcome).toBe('ok');
  expect((await flaky.run(['start'])).receipt.code).toBe('HOST_NAME_TAKEN');
});

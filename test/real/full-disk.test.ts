import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { SmallDisk } from '../../chaos/disk';
import { APPROVE, DEVELOP, waitForFile } from '../support/agents';
import { isRunning, until, World } from '../support/world';

const world = new World();
const disk = SmallDisk.mount(world.home) as SmallDisk;
// Only root can mount one.
const whereItMay = typeof disk === 'string' ? test.skip : test;

afterEach(() => disk.free());
afterAll(async () => {
  await world.run(['stop']);
  if (typeof disk !== 'string') disk.unmount();
  await world.close();
});

whereItMay('a task goes on by itself after its server has died on a full disk', async () => {
  world.configure({
    profiles: { dev: world.agent('dev', `${waitForFile('go')}; ${DEVELOP}`), rev: world.agent('rev', APPROVE) },
  });
  const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev']);
  await world.reaches(id, ({ running }) => running);
  const { daemon, temporal } = await world.ok(['start']);
  // Otherwise the next start would delete it, and so make some room.
  renameSync(`${world.home}/temporal.log`, `${world.home}/earlier.log`);
  disk.fill();
  process.kill(temporal.pid, 'SIGKILL');
  // The daemon's log may have no room, but each attempt makes the server's log anew.
  const attempts = new Set();
  await until(() => {
    disk.fill();
    const log = statSync(`${world.home}/temporal.log`, { throwIfNoEntry: false });
    return log && attempts.add(log.ino).size > 6;
  });
  disk.free();
  world.write('go', '');
  await until(() => world.lines(`${id}.runs`).includes('reviewer 1'));
  expect(isRunning(daemon.pid)).toBe(true);
  await world.reaches(id, 'done');
});

whereItMay('a server that is silent on a full disk is left alone until there is room for another', async () => {
  world.configure({ health: { check_every: '1s', answer_within: '2s' } });
  await world.ok(['stop']);
  const { temporal } = await world.ok(['start']);
  disk.fill();
  process.kill(temporal.pid, 'SIGSTOP');
  await sleep(8000);
  expect((await world.ok(['status'])).health).toEqual({ ok: true, problems: [], restarts: [] });
  disk.free();
  await until(() => !isRunning(temporal.pid));
});

whereItMay('an agent that finishes on a full disk is not run again, and its task asks for nobody', async () => {
  const dev = world.agent('dev', `${DEVELOP}; ${waitForFile('finish')}`);
  world.configure({ profiles: { dev, rev: world.agent('rev', APPROVE) } });
  const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev']);
  const { worktree } = await world.task(id);
  await until(() => world.read(`${worktree}/work-${id}.txt`));
  disk.fill();
  world.write('finish', '');
  await until(() => existsSync(`${world.home}/tasks/${id}/runs/00001-developer/exit`));
  disk.free();
  expect((await world.reaches(id, ({ status, action }) => status === 'done' || action)).status).toBe('done');
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
});

whereItMay('the cache of `install` gives way to tasks when the disk has no room for both', async () => {
  world.configure({ profiles: { dev: world.agent('dev', DEVELOP), rev: world.agent('rev', APPROVE) } });
  const run = 'echo run >>"$WORLD/installs"; mkdir deps; head -c 100000000 /dev/zero >deps/blob';
  const settings = { install: { run, key: ['lock'], paths: ['deps'] }, check: 'test $(wc -c <deps/blob) = 100000000' };
  const cwd = world.makeRepo('installing', { lock: '', 'layby.yaml': settings });
  async function finishTask(freeMb: number) {
    const room = world.write('home/room', '0'.repeat(freeMb * 1e6));
    disk.fill();
    rmSync(room);
    const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev'], { cwd });
    expect((await world.reaches(id, ({ action, finished_at }) => action || finished_at)).status).toBe('done');
    disk.free();
    await world.ok(['prune', id]);
    return world.lines('installs').length;
  }
  // Too little room to keep it; enough; too little to copy it.
  expect([await finishTask(150), await finishTask(330), await finishTask(50)]).toEqual([1, 2, 2]);
  expect(readdirSync(`${world.home}/installs`).filter((name) => name.startsWith('tmp-'))).toEqual([]);
});

whereItMay('`stop` works on a full disk, a start says why it cannot, and nothing is lost', async () => {
  const { ticket } = await world.ok(['lock', 'acquire', 'kept']);
  disk.fill();
  expect((await world.run(['task', 'add', 'Work', '--developer', 'dev'])).receipt.code).toBe('DISK_FULL');
  expect((await world.ok(['stop'])).stopped).toBe(true);
  // The server gave some room back as it ended.
  disk.fill();
  const { code, receipt } = await world.run(['start']);
  expect([code, receipt.code]).toEqual([5, 'DISK_FULL']);
  disk.free();
  expect((await world.ok(['lock', 'acquire', 'kept'])).ticket).toBe(ticket);
});

import { existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, DEVELOP, waitForFile } from '../../support/agents';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const developer = `${DEVELOP}; echo "$FROM" >from; ${waitForFile('$LAYBY_TASK.go')}`;
world.configure({
  pools: { agents: { capacity: 6 } },
  profiles: { dev: world.agent('dev', developer), rev: world.agent('rev', APPROVE) },
});
const repo = world.makeRepo('project', {
  'layby.yaml': {
    copy: ['.env'],
    setup: 'echo 1 >generated',
    stacks: { db: { up: 'sleep 600 & echo $! >"$WORLD/$LAYBY_LEASE.pid"', down: 'true' } },
  },
  '.layby/prompts/developer.md': 'Mind the gap.',
});
world.write(`${repo}/.env`, 'SECRET=1\n');
afterAll(() => world.close());

async function working() {
  const id = await world.add('Work', ['--developer', 'dev', '--reviewer', 'rev'], { cwd: repo, env: { FROM: 'add' } });
  await until(() => world.read(`home/worktrees/${id}/from`));
  return id;
}

const filesIn = (folder: string) =>
  readdirSync(join(world.home, folder), { recursive: true })
    .map((name) => join(world.home, folder, String(name)))
    .filter((path) => statSync(path).isFile());

function makeUnreadable(file: string) {
  rmSync(file);
  // Root reads a file whatever its mode.
  mkdirSync(file);
}

const DAMAGE = [
  truncateSync,
  (file) => world.write(file, '\0'.repeat(statSync(file).size)),
  (file) => truncateSync(file, statSync(file).size >> 1),
];

test('all that can be made again is, however it was damaged, and tasks finish with their own work only', async () => {
  const ids = await Promise.all(DAMAGE.map(working));
  await world.ok(['dashboard', '--no-open']);
  await world.reboot();
  for (const [index, id] of ids.entries()) for (const file of filesIn(`tasks/${id}`)) DAMAGE[index](file);
  const own = ['server.json', 'dashboard.json', 'home.json', 'home.id', 'daemon.log', 'temporal.log'].map((name) =>
    join(world.home, name),
  );
  for (const file of [...own, ...['lock', 'notices', 'path'].flatMap(filesIn)]) makeUnreadable(file);
  for (const id of ids) world.write(`${id}.go`, '');

  for (const id of ids) {
    const { action, branch } = await world.reaches(id, (task) => task.finished_at || task.action);
    expect(action).toBeNull();
    expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`from\nwork-${id}.txt`);
    expect(world.git(repo, 'show', `${branch}:work-${id}.txt`)).toBe('round 1\nround 1');
  }
  expect(world.read(`${ids[0]}.developer.prompt`)).toMatch(/Mind the gap[\s\S]*lost power/);
  expect((await fetch((await world.ok(['dashboard', '--no-open'])).url)).ok).toBe(true);
  expect(world.read('home/daemon.log')).toContain(`${ids[0]}/profiles.json is damaged (it is empty)`);
});

test("a damaged or missing environment is named and never replaced by the daemon's; resume and cancel both work", async () => {
  const [damaged, missing, cancelled] = await Promise.all([working(), working(), working()]);
  const envOf = (id: string) => join(world.home, 'env', `task-${id}.json`);
  await world.reboot();
  truncateSync(envOf(damaged), 20);
  rmSync(envOf(missing));
  for (const file of [envOf(cancelled), ...filesIn(`tasks/${cancelled}`)]) makeUnreadable(file);

  expect((await world.ok(['task', 'cancel', cancelled])).task.status).toBe('closed');
  await until(() => !existsSync(envOf(cancelled)));
  for (const id of [damaged, missing]) {
    world.write(`${id}.go`, '');
    const { action } = await world.reaches(id, 'needs_human');
    expect(action.reason).toContain(`${envOf(id)} is damaged`);
    expect(action.reason).toContain(`layby task resume ${id}`);
    expect(world.lines(`${id}.runs`)).toEqual(['developer 1']);
    await world.ok(['task', 'resume', id], { env: { FROM: 'resume' } });
    expect(world.git(repo, 'show', `${(await world.reaches(id, 'done')).branch}:from`)).toBe('resume');
  }
});

test('a stack whose files are damaged keeps its slot, and can be torn down', async () => {
  const up = () => world.ok(['stack', 'up'], { cwd: repo });
  const { lease_id } = await up();
  for (const file of filesIn('slots')) truncateSync(file);
  expect((await up()).lease_id).toBe(lease_id);
  for (const file of [`env/lease-${lease_id}.json`, `stacks/${lease_id}/definition.json`])
    truncateSync(join(world.home, file));
  expect((await world.run(['stack', 'status', lease_id])).receipt.error).toMatch(
    /definition.json is damaged.*stack cancel/,
  );
  expect((await world.ok(['stack', 'cancel', lease_id])).state).toBe('reaped');
  expect(isRunning(Number(world.read(`${lease_id}.pid`)))).toBe(false);
});

import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { APPROVE, DEVELOP } from '../../support/agents';
import { until, World } from '../../support/world';

let world: World;
beforeEach(() => {
  world = new World();
});
afterEach(() => world.close());

const holders = async (env = {}) =>
  (await world.ok(['lock', 'list'], { env })).locks.flatMap(({ holders }) => holders.map(({ owner }) => owner));
const hold = (env = {}) => world.ok(['lock', 'acquire', 'e2e', '--owner', 'me'], { env });

test('a home with odd characters in its path keeps everything inside, and its agents find layby', async () => {
  const env = {
    LAYBY_HOME: join(world.dir, 'odd', `a#b?c%41:d'e"$f é&`),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  };
  const dev = world.agent('dev', `layby --version > "$WORLD/version"; ${DEVELOP}`);
  world.configure({ profiles: { dev, rev: world.agent('rev', APPROVE) } });
  world.write(join(env.LAYBY_HOME, 'config.yaml'), world.read('home/config.yaml'));
  Object.assign(world.env, env);

  const id = await world.add('Odd', ['--developer', 'dev', '--reviewer', 'rev']);
  await world.reaches(id, 'done');
  await world.ok(['stop']);
  expect((await world.task(id)).status).toBe('done');
  expect(readdirSync(join(world.dir, 'odd'))).toHaveLength(1);
  expect(world.read('version')).toMatch(/^\d/);
});

test.each([
  ['a#b', 'a'],
  ['a%20b', 'a b/temporal.db'],
])('the database that an earlier server kept outside the home %s is carried over', async (name, outside) => {
  const home = join(world.dir, name);
  const [meant, actual] = [join(home, 'temporal.db'), join(world.dir, outside)];
  world.env.LAYBY_HOME = home;
  await hold();
  // After a kill, the latest changes are only in SQLite's log.
  await world.crash();
  mkdirSync(dirname(actual), { recursive: true });
  for (const suffix of ['', '-wal', '-shm']) renameSync(meant + suffix, actual + suffix);
  const note = JSON.parse(world.read(`${name}/server.json`));
  world.write(`${name}/server.json`, JSON.stringify({ ...note, flags: ['--db-filename', meant] }));

  const neighbour = { LAYBY_HOME: join(world.dir, 'a#c') };
  expect(await holders(neighbour)).toEqual([]);
  await world.ok(['stop'], { env: neighbour });

  expect(await holders()).toEqual(['me']);
  expect(['', '-wal', '-shm'].filter((suffix) => existsSync(actual + suffix))).toEqual([]);
});

test('a used home whose database is missing or empty is refused, until it is restored or given up', async () => {
  await hold();
  await world.ok(['stop']);
  const database = join(world.home, 'temporal.db');
  const refused = async (state: string) =>
    expect(await world.run(['task', 'list'])).toMatchObject({
      code: 4,
      receipt: { code: 'DATABASE_MISSING', error: expect.stringMatching(`temporal.db is ${state}.*restore it`) },
    });

  renameSync(database, `${database}.away`);
  await refused('missing');
  const { findings } = (await world.run(['doctor'])).receipt;
  expect(findings).toContainEqual(expect.objectContaining({ check: 'database', status: 'fail' }));
  world.write(database, '');
  await refused('empty');
  renameSync(`${database}.away`, database);
  world.write('home/server.json', '');
  expect(await holders()).toEqual(['me']);

  await world.ok(['stop']);
  truncateSync(database);
  rmSync(join(world.home, 'server.json'));
  expect(await holders()).toEqual([]);
});

test('a first start that was cut short while it made the tables is made again', async () => {
  const halfway = world.script('halfway', 'echo some of the tables > temporal.db; exit 1');
  expect((await world.run(['start'], { env: { LAYBY_TEMPORAL_BIN: halfway } })).code).toBe(5);
  expect(statSync(join(world.home, 'temporal.db')).size).toBeGreaterThan(0);
  await hold();
  await world.ok(['stop']);
  expect(await holders()).toEqual(['me']);
});

test("what ends in a home's first moments is kept for a year", async () => {
  // The server keeps its first copy of the namespace, as it otherwise does for two seconds.
  const setting = `'system.namespaceCacheRefreshInterval="1h"'`;
  const stale = world.script('stale', `exec "${world.env.LAYBY_TEMPORAL_BIN}" "$@" --dynamic-config-value ${setting}`);
  const inAYear = () => new Date(Date.now() + 365 * 86_400_000).toISOString().slice(0, 10);
  const days = [inAYear()];
  await world.ok(['run', '--', 'true'], { env: { LAYBY_TEMPORAL_BIN: stale } });
  // No API shows when a workflow will be deleted, but SQLite keeps the timer's date as text.
  const stored = () => world.read('home/temporal.db-wal') + world.read('home/temporal.db');
  await until(() => [...days, inAYear()].some((day) => stored().includes(day)), 'a timer that is due in a year');
});

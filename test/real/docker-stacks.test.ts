// The compose and supabase providers on a real, private Docker engine. The daemon runs beside it, in its network.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { APPROVE, DEVELOP } from '../support/agents';
import { leaseIn } from '../support/stacks';
import { ROOT, until, World } from '../support/world';

const world = new World({ pools: { stacks: { capacity: 10 } } });
let engine: ChildProcess;

beforeAll(async () => {
  Object.assign(world.env, { PATH: `${world.env.PATH}:${process.env.PATH}:/usr/sbin:/sbin`, IMAGE: 'local/busybox' });
  const script = 'layby start >/dev/null && echo "$DOCKER_HOST" >"$WORLD/engine" && cat';
  engine = spawn(join(ROOT, 'test/real/support/with-docker'), ['sh', '-c', script], {
    env: world.env,
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  world.env.DOCKER_HOST = await until(() => world.lines('engine')[0], 'the Docker engine');
  cpSync(join(ROOT, 'test/real/support/supabase'), join(world.dir, 'bin/supabase'));
});

afterAll(async () => {
  await world.run(['stop']);
  const ended = once(engine, 'exit');
  engine.stdin.end();
  await ended;
  await world.close();
});

/** Runs shell text where the engine and its published ports can be reached. */
const beside = (script: string, cwd = world.dir) =>
  execFileSync('nsenter', ['--target', String(engine.pid), '--net', '--mount', `--wd=${cwd}`, 'sh', '-c', script], {
    env: world.env,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

const labelled = (label: string) =>
  beside(`for kind in 'ps -a' 'volume ls' 'network ls'; do docker $kind -q --filter label=${label}; done`)
    .split('\n')
    .filter(Boolean);
const ofCompose = (project: string) => labelled(`com.docker.compose.project=${project}`);
const ofSupabase = (project: string) => labelled(`com.supabase.cli.project=${project}`);

let made = 0;
function example(name: string, files: Record<string, string> = {}) {
  const cwd = join(world.dir, `${name}${++made}`);
  cpSync(join(ROOT, 'examples', name), cwd, { recursive: true });
  return { cwd: world.makeRepo(`${name}${made}`, files) };
}
const composing = (services: object, more: object = {}) =>
  example('compose', { 'compose.yaml': stringify({ services, ...more }) });
const SLEEPER = { image: 'local/busybox', command: ['sleep', '600'], stop_grace_period: '0s' };

test("a Compose stack runs beside the developer's own, is adopted while healthy, and leaves nothing", async () => {
  const at = example('compose');
  beside('docker-compose -p own up -d', at.cwd);
  const own = ofCompose('own');
  const { lease_id, project, connection } = await world.ok(['stack', 'up'], at);
  expect(beside(`busybox wget -qO- ${connection.WEB_URL}`)).toBe('hello');
  expect(ofCompose(project)).toHaveLength(4);
  expect((await world.ok(['stack', 'touch', lease_id])).usage).toMatchObject({ containers: 1 });

  await world.ok(['stack', 'done', lease_id]);
  expect(await world.ok(['stack', 'run', '--', 'true'], at)).toMatchObject({ lease_id, adopted: true });
  beside(`docker kill ${project}-web-1`);
  const rebuilt = await world.ok(['stack', 'up'], at);
  expect(rebuilt).toMatchObject({ adopted: false, connection });
  expect(world.git(at.cwd, 'status', '--short')).toBe('');

  rmSync(at.cwd, { recursive: true });
  await leaseIn(world, rebuilt.lease_id, 'reaped');
  expect([ofCompose(project), ofCompose('own')]).toEqual([[], own]);
});

test('a failed `compose run` leaves a stack healthy, and the image that was built for it goes with it', async () => {
  const at = composing({ app: { ...SLEEPER, image: undefined, build: '.' }, idle: SLEEPER });
  world.write(join(at.cwd, 'Dockerfile'), 'FROM local/busybox\nCOPY Dockerfile /\n');
  const { project } = await world.ok(['stack', 'run', '--', 'true'], at);
  expect(beside(`docker-compose -p ${project} run -T app false; echo $?`, at.cwd)).toBe('1');
  expect(beside('docker images')).toContain(`${project}-app`);
  expect(await world.ok(['stack', 'run', '--reap', '--', 'true'], at)).toMatchObject({ adopted: true });
  expect(beside("docker images --format '{{.Repository}}'")).toBe('local/busybox');
});

test('a volume that cannot be removed is no proof, until it can', async () => {
  const at = composing({ app: { ...SLEEPER, volumes: ['data:/data'] } }, { volumes: { data: {} } });
  const { lease_id, project } = await world.ok(['stack', 'up'], at);
  beside(`docker create --name stranger --network none -v ${project}_data:/data local/busybox true`);
  const { code, receipt } = await world.run(['stack', 'cancel', lease_id]);
  expect([code, receipt.leftovers]).toEqual([8, expect.arrayContaining([`the volume ${project}_data still exists`])]);
  beside('docker rm stranger');
  await world.ok(['stack', 'done', lease_id, '--reap']);
  expect(ofCompose(project)).toEqual([]);
});

test('an engine that does not answer proves nothing, and nothing is started on one', async () => {
  // Not in the world, since an address cannot hold the space in its path.
  const link = join(tmpdir(), `layby-docker-${engine.pid}.sock`);
  const connect = () => beside(`ln -s "\${DOCKER_HOST#unix://}" "${link}"`);
  const at = { ...composing({ app: SLEEPER }), env: { DOCKER_HOST: `unix://${link}` } };
  const refused = await world.run(['stack', 'up'], at);
  expect(refused).toMatchObject({
    code: 6,
    receipt: { state: 'reaped', error: expect.stringMatching(/docker failed/) },
  });

  connect();
  const { lease_id } = await world.ok(['stack', 'up'], at);
  rmSync(link);
  const { code, receipt } = await world.run(['stack', 'cancel', lease_id]);
  expect([code, receipt.error]).toEqual([8, expect.stringContaining('the engine could not be asked')]);
  connect();
  await world.ok(['stack', 'cancel', lease_id]);
  rmSync(link);
});

test.each([
  [
    'a service that fails',
    { app: { ...SLEEPER, command: ['sh', '-c', 'exit 3'], healthcheck: { test: ['CMD', 'false'] } } },
    {},
    /app (exited with 3|is unhealthy)/,
  ],
  ['a fixed network name', { app: SLEEPER }, { networks: { default: { name: 'dev' } } }, /network default/],
  ['a fixed container name', { app: { ...SLEEPER, container_name: 'db' } }, {}, /container_name/],
  [
    'a fixed volume name',
    { app: { ...SLEEPER, volumes: ['data:/d'] } },
    { volumes: { data: { name: 'dev' } } },
    /volume data/,
  ],
])('%s fails the lease and leaves nothing', async (_what, services, more, error) => {
  const { code, receipt } = await world.run(['stack', 'up'], composing(services, more));
  expect([code, receipt.state, receipt.error]).toEqual([6, 'reaped', expect.stringMatching(error)]);
  expect(ofCompose(receipt.project)).toEqual([]);
});

test("a Supabase stack has its own project and ports, and never touches the developer's", async () => {
  const config = '{ "project_id": "own" }\n';
  const at = example('supabase', { 'supabase/config.jsonc': config });
  beside('supabase start', at.cwd);
  const { lease_id, project, connection, ports } = await world.ok(['stack', 'up'], at);
  expect(new Set(Object.values(ports)).size).toBe(9);
  expect(connection).toMatchObject({
    SUPABASE_PROJECT_ID: project,
    SUPABASE_EXPERIMENTAL_STACK: '0',
    NEXT_PUBLIC_SUPABASE_URL: `http://127.0.0.1:${ports.SUPABASE_API_PORT}`,
    NEXT_PUBLIC_SUPABASE_ANON_KEY: `anon-${project}`,
    DATABASE_URL: expect.stringContaining(`:${ports.SUPABASE_DB_PORT}/`),
  });
  expect(ofSupabase(project)).toHaveLength(3);

  await world.ok(['stack', 'done', lease_id]);
  expect(await world.ok(['stack', 'run', '--reap', '--', 'true'], at)).toMatchObject({
    adopted: true,
    state: 'reaped',
  });
  expect(world.lines('supabase.calls').at(-1)).toBe(`stop --project-id ${project} --no-backup`);
  expect([ofSupabase(project).length, ofSupabase('own').length]).toEqual([0, 3]);
  expect(readFileSync(join(at.cwd, 'supabase/config.jsonc'), 'utf8')).toBe(config);
});

test('a Compose project that an agent started goes with its task, or at `prune` if the engine was away', async () => {
  const link = join(tmpdir(), `layby-task-engine-${process.pid}.sock`);
  const connect = () => beside(`ln -s "\${DOCKER_HOST#unix://}" "${link}"`);
  const up = `${DEVELOP}; docker-compose up --detach; [ ! -e "$WORLD/unplug" ] || rm "${link}"`;
  world.configure({ profiles: { dev: world.agent('dev', up), ok: world.agent('ok', APPROVE) } });
  const compose = { services: { db: { ...SLEEPER, volumes: ['data:/data'] } }, volumes: { data: {} } };
  const files = { 'compose.yaml': compose, 'layby.yaml': { task: { developer: 'dev', reviewer: 'ok' } } };
  const at = { cwd: world.makeRepo('unstacked', files), env: { DOCKER_HOST: `unix://${link}` } };
  connect();
  const { id: first } = await world.reaches(await world.add('Work', [], at), 'done');
  await until(() => ofCompose(`layby-${first}`).length === 0);

  world.write('unplug', '');
  const { id: second } = await world.reaches(await world.add('Work', [], at), 'done');
  await until(() => world.read('home/daemon.log').includes(`project of ${second} will be removed later`));
  expect(ofCompose(`layby-${second}`)).toHaveLength(3);
  connect();
  await world.ok(['prune'], at);
  expect(ofCompose(`layby-${second}`)).toEqual([]);
  rmSync(link);
});

import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { extract } from 'tar';
import { HOME_FORMAT } from '../../../src/home/identity';
import { APPROVE, capFor, DEVELOP, onFirstRun } from '../../support/agents';
import { HOMES } from '../../support/stored-home';
import { World } from '../../support/world';

let world: World;
beforeEach(() => {
  world = new World();
});
afterEach(() => world.close());

async function expectHeldPlace() {
  const { locks } = await world.ok(['lock', 'list']);
  expect(locks.find(({ name }) => name === 'e2e').queue).toMatchObject([{ owner: 'away', position: 1, held: true }]);
  expect(await world.ok(['lock', 'acquire', 'e2e', '--owner', 'away'])).toMatchObject({ lane: 1 });
}

test('there is a stored home of every format', () => {
  expect(readdirSync(HOMES)).toHaveLength(HOME_FORMAT);
});

test.each(readdirSync(HOMES))('%s opens with its parked task and its held place', async (file) => {
  await extract({ file: join(HOMES, file), cwd: world.home });
  const [{ id }] = (await world.ok(['task', 'list'])).tasks;
  expect(await world.task(id)).toMatchObject({
    title: 'A stored task',
    accept: ['It opens'],
    action: { type: 'policy_escalation' },
  });
  await expectHeldPlace();
  expect(JSON.parse(world.read('home/home.json')).format).toBe(HOME_FORMAT);

  world.configure({ profiles: { dev: world.agent('dev', DEVELOP) } });
  expect((await world.ok(['task', 'swap', id, '--developer', 'dev'])).task.developer).toBe('dev');
  expect((await world.ok(['task', 'cancel', id])).task.status).toBe('closed');
});

test('a backup taken after stop restores a parked task, which then finishes, and a held place', async () => {
  world.configure({
    profiles: { dev: world.agent('dev', `${onFirstRun(capFor(3600))}\n${DEVELOP}`), ok: world.agent('ok', APPROVE) },
  });
  const id = await world.add('Backed up', ['--reviewer', 'ok']);
  await world.reaches(id, 'usage_cap');
  await world.ok(['task', 'park', id]);
  await world.ok(['lock', 'acquire', 'e2e', '--owner', 'holder']);
  await world.run(['lock', 'acquire', 'e2e', '--owner', 'away', '--timeout', '0']);
  await world.ok(['lock', 'release', 'e2e', '--owner', 'holder']);
  await world.ok(['stop']);

  const backup = join(world.dir, 'backup');
  cpSync(world.home, backup, { recursive: true, filter: (path) => !path.endsWith('/socket') });
  rmSync(world.home, { recursive: true });
  cpSync(backup, world.home, { recursive: true });

  await expectHeldPlace();
  await world.ok(['task', 'resume', id]);
  expect((await world.reaches(id, 'done')).round).toBe(1);
});

import { APPROVE, capFor, DEVELOP } from '../../support/agents';
import { Fleet } from '../../support/fleet';
import { startHook } from '../../support/hook';
import { until } from '../../support/world';

const fleet = new Fleet();
let hook: Awaited<ReturnType<typeof startHook>>;
afterAll(async () => {
  await fleet.close();
  hook.close();
});

test('each host tells of its own tasks, and of a shared cap only the one that met it', async () => {
  hook = await startHook();
  await fleet.start();
  const [desk, laptop] = ['desk', 'laptop'].map((name) => {
    const host = fleet.host(name);
    const capped = host.agent('capped', capFor(3600), { account: 'team' });
    const profiles = { dev: host.agent('dev', DEVELOP), rev: host.agent('rev', APPROVE), capped };
    host.amend({ profiles, notify: { desktop: false, webhook: `${hook.url}/${name}` } });
    return host;
  });
  await desk.ok(['start']);
  await laptop.ok(['start']);

  await desk.add('Capped', ['--developer', 'capped', '--reviewer', 'rev']);
  await until(async () => (await laptop.ok(['status'])).accounts.length > 0);
  const id = await laptop.add('Write', ['--developer', 'dev', '--reviewer', 'rev']);
  await until(async () => (await desk.run(['task', 'show', id])).receipt.task?.status === 'done');
  await until(() => [desk, laptop].every((host) => host.read('home/notices/outbox.json').includes('"pending":[]')));
  await until(() => hook.posts.length >= 2);
  expect(hook.posts.map(({ path, type }) => `${path.split('/').at(-1)} ${type}`).sort()).toEqual([
    'desk account_capped',
    'laptop task_done',
  ]);
});

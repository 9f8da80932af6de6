import { Fleet } from '../../support/fleet';
import { until } from '../../support/world';

const fleet = new Fleet();
afterAll(() => fleet.close());

test('a silent cluster is reported and nothing is restarted; the home then starts a server of its own', async () => {
  await fleet.start();
  const host = fleet.host('desk');
  const { daemon } = await host.ok(['start']);
  host.amend({ health: { check_every: '1s', answer_within: '2s' } });
  const health = async () => (await host.ok(['status'])).health;
  fleet.signal('SIGSTOP');
  await until(async () => !(await health()).ok);
  expect(await health()).toMatchObject({ problems: [{ kind: 'server_silent' }], restarts: [] });
  host.amend({ health: { check_every: '1s' } });
  fleet.signal('SIGCONT');
  await until(async () => (await health()).ok);
  expect((await host.ok(['status'])).daemon.pid).toBe(daemon.pid);

  // It has never had a database, so none is missing.
  await host.ok(['stop']);
  host.amend({ temporal: undefined });
  expect((await host.ok(['start'])).temporal.pid).toBeGreaterThan(0);
});

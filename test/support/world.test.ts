import { isRunning, until, World } from './world';

test('closing a world ends its detached runs and its stacks, with children that cleared their environment', async () => {
  const world = new World();
  const linger = 'env -i /bin/sleep 600 & echo $! >>"$WORLD/pids"; echo $$ >>"$WORLD/pids"; exec sleep 600';
  world.script('linger', linger);
  world.write(
    'repo/layby.yaml',
    JSON.stringify({ stacks: { db: { up: 'sleep 600 & echo $! >>"$WORLD/pids"', down: 'true' } } }),
  );
  let pids: number[];
  try {
    await world.ok(['run', '--detach', '--', 'linger']);
    await world.ok(['stack', 'up']);
    await until(() => world.lines('pids').length === 3);
    pids = world.lines('pids').map(Number);
    expect(pids.filter(isRunning)).toEqual(pids);
  } finally {
    await world.close();
  }
  await until(() => !pids.some(isRunning));
});

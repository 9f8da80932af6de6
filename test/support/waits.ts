import { type RunOptions, until, type World } from './world';

export const SHORT = ['--allow-short-timeout', 'a test'];

/** Starts `layby wait`, and returns once the daemon has stored the wait, or with no `id` if it ended before that. */
export async function waitingOrEnded(world: World, args: string[], options?: RunOptions) {
  const waiter = world.start(['wait', ...args], options);
  let ended = false;
  void waiter.done.then(() => {
    ended = true;
  });
  await until(() => ended || waiter.output.stderr.includes('Waiting for'));
  const id = /\(wait (\w+),/.exec(waiter.output.stderr)?.[1];
  return {
    ...waiter,
    id,
    async kill() {
      waiter.child.kill('SIGKILL');
      await waiter.done;
    },
  };
}

/** Starts `layby wait`, and returns once the daemon has stored the wait. */
export async function waiting(world: World, args: string[], options?: RunOptions) {
  const { id, ...waiter } = await waitingOrEnded(world, args, options);
  if (!id) throw new Error(`the wait did not begin: ${waiter.output.stdout}${waiter.output.stderr}`);
  return { ...waiter, id };
}

export const openWaits = async (world: World) => (await world.query('wait list')).waits;

export async function lockOf(world: World, name: string) {
  const { locks } = await world.query('lock list');
  return locks.find((lock) => lock.name === name) ?? { holders: [], queue: [] };
}

import { call } from '../src/client/call';
import { projects } from '../test/support/stacks';
import { until, World } from '../test/support/world';
import { elapsed, type Report, sample } from './measure';

const TIMES = 11;

/** Passing a stack on; `features` times the commands. `up` and `down` do nothing here. */
export default async function stacks(report: Report): Promise<void> {
  const world = new World({ pools: { stacks: { capacity: 1 } } });
  const project = projects(world);
  const worktree = () => ({
    ...project({ db: { up: 'true', down: 'true', ready: 'true', ports: ['PORT'] } }),
    env: world.env,
  });
  const [mine, theirs] = [worktree(), worktree()];
  const up = async (at = mine): Promise<string> => (await call('stack up', {}, at)).lease_id;
  const done = (id: string, reap = false): Promise<unknown> => call('stack done', { id, reap }, mine);
  const figure = async (what: string, measure: () => Promise<number>): Promise<void> =>
    report({ what, value: await sample(TIMES, measure), unit: 'ms' });

  try {
    await figure('stack up, adopting an idle stack', async () => {
      await done(await up());
      return elapsed(up);
    });
    await figure("hand-over: one lease's done to the waiter's stack being up", async () => {
      const id = await up();
      const waiter = up(theirs);
      await until(async () => (await call('stack list', {}, mine)).leases.some((lease) => lease.queue_position));
      const ms = await elapsed(() => Promise.all([done(id), waiter]));
      await done(await waiter, true);
      return ms;
    });
  } finally {
    await world.close();
  }
}

// What is open for the whole soak, and must still be there after the kill.
import { setTimeout as sleep } from 'node:timers/promises';
import { APPROVE, capFor, DEVELOP } from '../../test/support/agents';
import { served } from '../../test/support/stacks';
import { until, type World } from '../../test/support/world';
import { PATIENCE_MS, type User } from './user';

const TASKS = 100;
const OWNER = 'standing';
/** Beyond the longest soak. */
const HOURS = 72;

export const standingProfiles = (world: World): object => ({
  capped: world.agent('capped', `if [ -e "$WORLD/reset" ]; then ${DEVELOP}; else ${capFor(HOURS * 3600)}; fi`, {
    account: 'capped',
  }),
  approver: world.agent('approver', APPROVE),
});

export class StandingLoad {
  private readonly tasks: string[] = [];
  private waiter?: ReturnType<World['start']>;

  constructor(private readonly user: User) {}

  async open(): Promise<void> {
    const { user } = this;
    const project = user.world.makeRepo('standing', { 'layby.yaml': { stacks: { db: served(user.world) } } });
    this.waiter = user.world.start(['wait', 'event:type=soak.ended', '--owner', OWNER, '--timeout', `${HOURS}h`]);
    await user.call('lock acquire', { name: 'held', owner: OWNER, pid: process.pid });
    await user.run(['stack', 'run', '--owner', OWNER, '--idle-ttl', `${HOURS}h`, '--', 'true'], project);
    while (this.tasks.length < TASKS)
      this.tasks.push(
        (await user.call('task add', { title: 'Wait', developer: 'capped', reviewer: 'approver' })).task_id,
      );
    await this.expectWhole();
  }

  /** Checks that all of it is there, and then lets each part run to its end. */
  async finish(): Promise<void> {
    const { user } = this;
    await this.expectWhole();
    await user.call('emit', { type: 'soak.ended' });
    await until(() => this.waiter?.child.exitCode !== null, 'the standing wait to wake', PATIENCE_MS);
    const woken = await this.waiter?.done;
    if (woken?.code !== 0) throw new Error(`the standing wait exited ${woken?.code}: ${woken?.stdout}`);
    await user.call('lock release', { name: 'held', owner: OWNER });
    for (const { lease_id } of (await user.call('status', {})).leases) await user.run(['stack', 'cancel', lease_id]);
    user.world.write('reset', '');
    await user.run(['account', 'clear', 'capped']);
    for (const id of this.tasks) {
      const { task } = await user.call('task wait', { id });
      if (task.status !== 'done') throw new Error(`the standing task ${id} is ${task.status}`);
    }
  }

  private async missing(): Promise<string[]> {
    const { tasks, pools, leases } = await this.user.call('status', {});
    const { waits } = await this.user.call('wait list', { owner: OWNER });
    const capped = tasks.filter(({ id, waiting }) => this.tasks.includes(id) && waiting?.reason === 'usage_cap');
    return [
      capped.length < TASKS && `${TASKS - capped.length} of its capped tasks`,
      !pools.some(({ name, holders }) => name === 'held' && holders.length === 1) && 'its lock',
      !leases.some(({ owner, state }) => owner === OWNER && state === 'idle') && 'its idle lease',
      !waits.some(({ state }) => state === 'waiting') && 'its wait',
    ].flatMap((part) => part || []);
  }

  private async expectWhole(): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(1000)) {
      const missing = await this.missing();
      if (missing.length === 0) return;
      if (Date.now() > deadline) throw new Error(`the standing load lacks ${missing.join(' and ')}`);
    }
  }
}

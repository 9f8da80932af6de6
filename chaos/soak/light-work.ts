import { served } from '../../test/support/stacks';
import type { Dice } from '../dice';
import { type Agents, type Plan, WORK_FILE } from './agents';
import type { User } from './user';

export const WORKER = 'worker';

/** Rounds of a little of everything. A round throws unless all of it comes out right. */
export class LightWork {
  /** Runs and caps are as the finished tasks recorded them. */
  readonly done = { tasks: 0, 'model runs': 0, caps: 0, 'lock turns': 0, stacks: 0, waits: 0 };
  private readonly stacked: string;

  constructor(
    private readonly user: User,
    private readonly agents: Agents,
    private readonly dice: Dice,
  ) {
    this.stacked = user.world.makeRepo('stacked', { 'layby.yaml': { stacks: { db: served(user.world) } } });
  }

  async round(): Promise<void> {
    const tasks = Array.from({ length: this.agents.tasksAtOnce }, () => this.task(this.plan()));
    await Promise.all([...tasks, this.lockTurn('first'), this.lockTurn('second'), this.stack(), this.waits()]);
  }

  private plan(): Plan {
    const { dice } = this;
    const capped = dice.pick<Plan['capped']>(['developer', 'developer', 'reviewer', undefined, undefined]);
    return { rounds: dice.oneIn(3) ? 2 : 1, capped, capSeconds: dice.between(5, 15) };
  }

  private async task(plan: Plan): Promise<void> {
    const { user, agents, done } = this;
    const how = { cwd: agents.repo, env: agents.prepare(plan) };
    const { task_id: id } = await user.call(
      'task add',
      { title: 'Add a line', developer: WORKER, reviewer: WORKER },
      how,
    );
    const { task } = await user.call('task wait', { id });
    if (task.status !== 'done') throw new Error(`the task ${id} is ${task.status}: ${task.action?.reason}`);
    const work = user.world.git(agents.repo, 'show', `${task.branch}:${WORK_FILE}`);
    if (!work.endsWith(`round ${plan.rounds}`)) throw new Error(`${task.branch} lacks its last round: ${work}`);
    done.tasks++;
    done['model runs'] += task.events.filter(({ type }) => type === 'run_started').length;
    done.caps += task.events.filter(({ stop }) => stop === 'usage_capped').length;
  }

  private async lockTurn(owner: string): Promise<void> {
    await this.user.run(['lock', 'run', 'shared', '--owner', owner, '--', 'sleep', '1']);
    this.done['lock turns']++;
  }

  private async stack(): Promise<void> {
    await this.user.run(['stack', 'run', '--reap', '--', 'bash', '-c', ': </dev/tcp/127.0.0.1/$PORT'], this.stacked);
    this.done.stacks++;
  }

  private async waits(): Promise<void> {
    const { user } = this;
    const { next_cursor: since } = await user.call('wait', { conditions: ['timer:duration=1s'], owner: 'timer' });
    await Promise.all([
      user.call('wait', { conditions: ['event:type=soak.go'], since, owner: 'event' }),
      this.dice.pause(500, 2000).then(() => user.call('emit', { type: 'soak.go' })),
    ]);
    this.done.waits += 2;
  }
}

// A home that has been in use for a while, at a multiple of the usual size.
import { call } from '../../src/client/call';
import type { Task } from '../../src/domain/task/task';
import type { Input, OperationName, Output } from '../../src/operations';
import { answer, capFor } from '../../test/support/agents';
import { until, type World } from '../../test/support/world';
import type { Contents } from './contents';

const USUAL = { tasks: 20, locks: 10, waits: 20, events: 1000, leases: 2, runs: 10, logBytes: 2e6, diffLines: 1000 };
const DIFF_LINES_A_FILE = 100;

export interface Home {
  world: World;
  contents: Contents;
  /** The task with the long log and the large diff. */
  task: string;
  /** That log, as its agent printed it. */
  transcript: string;
  lease: string;
  run: string;
}

export const ask = <N extends OperationName>(world: World, operation: N, input: Input<N>): Promise<Output<N>> =>
  call(operation, input, { env: world.env, cwd: world.repo });

/** The task once it has finished, or waits for its cap, another task or a person. */
export const atRest = (world: World, id: string): Promise<Task> =>
  until(async () => {
    const { task } = await ask(world, 'task show', { id });
    const waits = task.waiting && task.waiting.reason !== 'agent_slot';
    return (task.finished_at || task.action || waits) && task;
  });

/** Opens a wait whose waiter then goes away. */
export function leaveWait(world: World, condition: string): Promise<string> {
  const leave = new AbortController();
  return new Promise<string>((resolve, reject) => {
    const how = { env: world.env, cwd: world.repo, signal: leave.signal };
    call('wait', { conditions: [condition] }, { ...how, onProgress: ({ wait_id }) => resolve(String(wait_id)) }).catch(
      reject,
    );
  }).finally(() => leave.abort());
}

/** Makes `count` things, `abreast` at a time. */
async function many<T>(count: number, abreast: number, make: (index: number) => Promise<T>): Promise<T[]> {
  const made: T[] = [];
  while (made.length < count) {
    const length = Math.min(abreast, count - made.length);
    made.push(...(await Promise.all(Array.from({ length }, (_, n) => make(made.length + n)))));
  }
  return made;
}

function configure(world: World, contents: Contents): void {
  const findings = [1, 2, 3].map((line) => ({ file: 'work', line, blocking: false, text: contents.lines(1, 5) }));
  world.write('review.json', JSON.stringify({ verdict: 'approved', summary: contents.lines(3), findings }));
  const prolific = '[ "$1" = -p ] || exit 0; cp -R "$WORLD/changes" .; cat "$WORLD/transcript"';
  world.configure({
    pools: { agents: { capacity: 4 }, stacks: { capacity: 100 } },
    profiles: {
      quick: world.agent('quick', 'cat >>work'),
      prolific: world.agent('prolific', prolific, { runtime: 'claude', sandbox: false }),
      reviewer: world.agent('reviewer', 'cp "$WORLD/review.json" "$LAYBY_RESULT"'),
      unpaid: world.agent('unpaid', answer({ stop: 'billing', reason: 'No credit is left.' })),
      ...Object.fromEntries(['capped', 'mine', 'spare'].map((name) => [name, world.agent(name, capFor(86_400))])),
    },
  });
  const db = { up: 'true', down: 'true', ready: 'true', ports: ['PORT'] };
  world.write('repo/layby.yaml', JSON.stringify({ check: 'true', task: { reviewer: 'reviewer' }, stacks: { db } }));
  // `doctor` would otherwise time the machine's own.
  for (const program of ['docker', 'gh']) world.script(program, 'exit 127');
}

export const taskText = (contents: Contents): { title: string; body: string; accept: string[] } => ({
  title: contents.sentence(),
  body: contents.lines(20, 200),
  accept: contents.lines(1, 6).split('\n'),
});

async function addTasks(world: World, contents: Contents, count: number): Promise<void> {
  const add = async (developer: string, after: string[] = []): Promise<string> =>
    (await atRest(world, (await ask(world, 'task add', { ...taskText(contents), developer, after })).task_id)).id;
  const first = await add('capped');
  const done = (): Promise<unknown> => add('quick');
  const kinds = [
    ...Array<typeof done>(5).fill(done),
    () => add('capped'),
    () => add('unpaid'),
    () => add('quick', [first]),
    async () => ask(world, 'task park', { id: await add('capped') }),
    async () => ask(world, 'task cancel', { id: await add('capped') }),
  ];
  await many(count - 1, 10, (n) => (kinds[n % kinds.length] as typeof done)());
}

export async function fillHome(world: World, contents: Contents, scale: number): Promise<Home> {
  const size = (of: keyof typeof USUAL): number => USUAL[of] * scale;
  configure(world, contents);
  const transcript = world.write('transcript', contents.transcript(size('logBytes')));
  for (let n = 0; n < size('diffLines') / DIFF_LINES_A_FILE; n++)
    world.write(`changes/file-${n}.txt`, `${contents.lines(DIFF_LINES_A_FILE)}\n`);
  const { task_id: task } = await ask(world, 'task add', { ...taskText(contents), developer: 'prolific' });
  const { status } = await atRest(world, task);
  if (status !== 'done') throw new Error(`the task with the long log is ${status}`);
  await addTasks(world, contents, size('tasks') - 1);

  await many(size('locks'), 10, async (n) => {
    for (const owner of ['holder', 'second', 'third'].slice(0, 1 + (n % 3)))
      await ask(world, 'lock acquire', { name: `lock-${n}`, owner, purpose: contents.sentence(), wait: false });
  });
  const [lease] = await many(size('leases'), 4, (n) => ask(world, 'stack up', { slot: `slot-${n}` }));
  const [run] = await many(size('runs'), 8, () => ask(world, 'run', { command: ['echo', contents.lines(1, 200)] }));
  await many(size('waits'), 10, (n) => leaveWait(world, n % 2 ? `event:type=never-${n}` : `chat:channel=quiet-${n}`));
  await many(size('events'), 100, (n) =>
    n % 4
      ? ask(world, 'emit', { type: `type-${n % 50}`, subject: `subject-${n}`, data: { note: contents.sentence() } })
      : ask(world, 'post', { channel: `channel-${n % 7}`, text: contents.lines(1, 3) }),
  );
  return { world, contents, task, transcript, lease: lease?.lease_id as string, run: run?.run_id as string };
}

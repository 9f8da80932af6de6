// What schedules and intakes share: how one is added and removed, and how it adds a task.
import { existsSync } from 'node:fs';
import { readHomeConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import { type Order, type OrderKind, orderName } from '../../domain/orders/order';
import { type Records, workflowIdOf } from '../../domain/records';
import type { Task } from '../../domain/task/task';
import { iso } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { deleteSchedule } from '../../engine/orders/temporal-schedules';
import { requireEnv } from '../../home/environments';
import { removeOrderFiles, savedOptions, saveOrderFiles } from '../../home/order-files';
import type { TaskOptions } from '../../operations/task-options';
import { shortHash } from '../../system/hash';
import { inTurn } from '../../system/in-turn';
import type { Context, Daemon } from '../context';
import { addTask, discardTask, type NewTask, prepareTask } from '../tasks/add';
import { readAttachments } from '../tasks/given-files';

/** One thing at a time happens to an order, whether a person or the daemon does it. */
export const inOrdersTurn = <T>(kind: OrderKind, id: string, work: () => Promise<T>): Promise<T> =>
  inTurn(workflowIdOf(kind, id), work);

/** Prepares a task and throws it away, so that a mistake shows now and not in the night. Gives the options to keep. */
async function tryOut(
  kind: OrderKind,
  given: TaskOptions,
  context: Context,
): Promise<{ task: Task; options: TaskOptions }> {
  const files = await readAttachments(given.attach, context);
  const options = { ...given, attach: files.map(({ name, bytes }) => ({ name, base64: bytes.toString('base64') })) };
  const id = shortHash(`trial ${context.caller.request}`, 8);
  try {
    const { task } = await prepareTask(id, { ...options, title: 'A trial', origin: { [kind]: id } }, context);
    return { task, options: { ...options, after: task.after } };
  } finally {
    discardTask(id);
  }
}

interface NewOrder<K extends OrderKind> {
  kind: K;
  id: string;
  fields: Omit<Records[K], keyof Order>;
  options: TaskOptions;
  /** How a person names it. */
  name: string;
}

/** Call in the order's turn. */
export async function addOrder<K extends OrderKind>(
  { kind, id, fields, name, ...given }: NewOrder<K>,
  context: Context,
): Promise<Records[K]> {
  const { engine, caller } = context;
  await engine.loader.read(workflowIdOf(kind, id));
  const earlier = engine.view.entry(kind, id);
  if (earlier?.value.request === caller.request) return earlier.value;
  if (earlier?.open) {
    throw new LaybyError('not_allowed', `The ${kind} ${name} exists already; to change it, remove it first.`, {
      code: 'ALREADY_EXISTS',
      recovery: `layby ${kind} remove ${name}`,
    });
  }
  const { task, options } = await tryOut(kind, given.options, context);
  await clearAwayOrder(engine, kind, id);
  saveOrderFiles(kind, id, caller.env, options);
  const { repo, git_dir, host } = task;
  const order = {
    id,
    request: caller.request,
    host,
    repo,
    git_dir,
    created_at: iso(),
    problem: null,
    ...fields,
  } as Records[K];
  await engine.workflows.start(
    kind,
    id,
    { order, verdicts: [] },
    { record: order, afterSeq: earlier?.seq ?? 0, summary: name },
  );
  await engine.loader.read(workflowIdOf(kind, id));
  return order;
}

/** Removes what is left of an order whose workflow has ended, however it ended. */
export async function clearAwayOrder(engine: Engine, kind: OrderKind, id: string): Promise<void> {
  const schedule = kind === 'schedule' && engine.view.get(kind, id);
  if (schedule) await deleteSchedule(engine, schedule);
  removeOrderFiles(kind, id);
}

export const removeOrder = (kind: OrderKind, id: string, { engine, sender, signal }: Context): Promise<void> =>
  inOrdersTurn(kind, id, async () => {
    const workflowId = workflowIdOf(kind, id);
    await engine.workflows.signalIfOpen(workflowId, 'cancel', sender);
    await engine.view.until([workflowId], () => !engine.view.entry(kind, id)?.open || undefined, { signal });
    await clearAwayOrder(engine, kind, id);
  });

interface OrderedTask {
  /** The same request adds one task, however often it is made. */
  request: string;
  origin: NewTask['origin'];
  /** Who the task's timeline says added it. */
  by: string;
  taskFrom(options: TaskOptions): NewTask;
}

/** Adds a task as `task add` would, in the order's repository and environment. */
export async function addTaskFor(
  daemon: Daemon,
  kind: OrderKind,
  { id, repo, git_dir }: Order,
  { request, origin, by, taskFrom }: OrderedTask,
): Promise<Task> {
  const { engine } = daemon;
  if (![repo, git_dir].every(existsSync)) throw new LaybyError('not_found', `The repository is no longer at ${repo}.`);
  const options = savedOptions<TaskOptions>(kind, id);
  // A task that Temporal has forgotten ended long ago.
  const after = options.after.filter((other) => engine.view.entry('task', other));
  const caller = {
    request,
    cwd: repo,
    env: requireEnv(orderName(kind, id)),
    pid: process.pid,
    startedAt: Date.now(),
    outages: [],
  };
  const context = {
    daemon,
    engine,
    config: readHomeConfig(),
    caller,
    sender: { request, by },
    signal: engine.stopping,
    progress(): void {},
  };
  return addTask({ ...taskFrom({ ...options, after }), origin }, context);
}

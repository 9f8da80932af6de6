// `task add --from`: every task is checked and prepared before any starts.
import { dirname, resolve } from 'node:path';
import { type BacklogEntry, readBacklog } from '../../config/backlog';
import { LaybyError } from '../../domain/errors';
import { BACKLOG_LIMITS, backlogError, type OrderedItem, orderBacklog } from '../../domain/task/backlog';
import { branchesClash } from '../../domain/task/branch-name';
import type { TaskState } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { MINUTE } from '../../domain/time';
import { recordCreatedBy, withUniqueId } from '../../engine/temporal/own-id';
import { type GivenFile, type TaskOptions, taskOptions, title } from '../../operations/task-options';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import {
  ADDING_TURN,
  type AddInput,
  discardTask,
  type NewTask,
  prepareTask,
  requireRoomInFamily,
  taskRequest,
} from './add';
import { finishBatch, startBatch } from './batches';
import { readGivenFile } from './given-files';

type Step = OrderedItem<BacklogEntry>;

/** The command's options are defaults, and its lists and its body come in addition to the entry's. */
function taskFor({ item, tasks }: Step, shared: AddInput, folder: string): NewTask {
  const own = item.options as Partial<TaskOptions>;
  const attach = (own.attach ?? []).map((file) => (typeof file === 'string' ? resolve(folder, file) : file));
  return {
    ...shared,
    // An entry that ends as a branch has nothing to merge.
    ...(own.deliver && { auto_merge: own.deliver === 'pr' ? shared.auto_merge : undefined }),
    ...own,
    title: item.title,
    body: [own.body, shared.body].filter(Boolean).join('\n\n'),
    accept: [...shared.accept, ...(own.accept ?? [])],
    attach: [...shared.attach, ...attach],
    after: [...shared.after, ...tasks],
  };
}

function requireDistinctBranches(file: string, steps: Step[]): void {
  const named = steps.flatMap(({ item: { options, line } }) =>
    options.branch ? { branch: `${options.branch}`, line } : [],
  );
  for (const { branch, line } of named) {
    const first = named.find((other) => branchesClash(other.branch, branch));
    if (first && first.line !== line)
      throw backlogError(file, line, `the branch ${branch} clashes with that of the task on line ${first.line}`);
  }
}

const atLine = (file: string, line: number, error: unknown): unknown =>
  error instanceof LaybyError
    ? new LaybyError(error.kind, `${backlogError(file, line, error.message).message} No task was added.`, error.details)
    : error;

/** The tasks in the file's order. */
export async function addBacklog(from: GivenFile, shared: AddInput, context: Context): Promise<Task[]> {
  const { engine, caller, signal, progress } = context;
  const { name: file, bytes } = await readGivenFile(from, BACKLOG_LIMITS.bytes, context);
  const entries = readBacklog(file, bytes, { title, ...taskOptions });
  const steps = orderBacklog(file, entries, (id) => engine.view.entry('task', id.toLowerCase()) !== undefined);
  if (steps.length === 0) {
    const problem =
      entries.length > 0 ? 'every task in it is ticked' : 'it has no task; write each as a heading or a list item';
    throw backlogError(file, undefined, problem);
  }
  requireDistinctBranches(file, steps);

  const requestOf = (entry: BacklogEntry): string => `${caller.request} entry ${entries.indexOf(entry)}`;
  const added = (): Task[] =>
    entries.flatMap((entry) => recordCreatedBy(engine.view, taskRequest(requestOf(entry), {})) ?? []);
  const ids = new Map<BacklogEntry, string>();

  /** Each call lies inside the one before, since an id is reserved only while its work lasts. */
  async function prepareFrom(index: number, states: TaskState[]): Promise<TaskState[]> {
    const step = steps[index];
    signal.throwIfAborted();
    if (!step) return states;
    const request = requestOf(step.item);
    return withUniqueId(engine.view, taskRequest(request, {}), async (id) => {
      ids.set(step.item, id);
      progress({ text: `Checking task ${index + 1} of ${steps.length}.`, patience_ms: 10 * MINUTE });
      const task = {
        ...taskFor(step, shared, dirname(resolve(caller.cwd, file))),
        siblings: step.needs.map((need) => ids.get(need) as string),
      };
      const state = await prepareTask(id, task, { ...context, caller: { ...caller, request } }).catch((error) =>
        Promise.reject(atLine(file, step.item.line, error)),
      );
      return prepareFrom(index + 1, [...states, state]);
    });
  }

  return inTurn(ADDING_TURN, async () => {
    await finishBatch(engine, caller.request);
    if (added().length > 0) return added();
    requireRoomInFamily(context, steps.length);
    const states = await prepareFrom(0, []).catch((error) => {
      for (const id of ids.values()) discardTask(id);
      throw error;
    });
    await startBatch(engine, caller.request, states);
    return added();
  });
}

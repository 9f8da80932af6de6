// Copies of ended records that an open task has not read yet. A task can be paused for longer than Temporal or
// the janitor keeps its dependencies, the answer to its question or the result of its wait.
import { readdirSync, rmSync } from 'node:fs';
import { type Kind, splitWorkflowId, workflowIdOf } from '../../domain/records';
import type { Task } from '../../domain/task/task';
import { readJson, unlessMissing, writeJson } from '../../system/files';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { isNotFound, retryUntilDone } from '../temporal/errors';

interface KeptRecord {
  seq: number;
  value: object;
}

const nameOf = (workflowId: string): string => `${workflowId.replace('/', '-')}.json`;
const pathOf = (workflowId: string): string => inHome('kept', nameOf(workflowId));
const KINDS: string[] = ['task', 'question', 'wait'] satisfies Kind[];

/** The copy of a record that is no longer in the view. */
export function keptRecord(workflowId: string): KeptRecord | undefined {
  if (!KINDS.includes(splitWorkflowId(workflowId).kind)) return undefined;
  try {
    return readJson<KeptRecord>(pathOf(workflowId));
  } catch (error) {
    log(`the copy of ${workflowId} cannot be read`, error);
    return undefined;
  }
}

const openTasks = ({ view, host }: Engine): Task[] =>
  view.entries('task').flatMap(({ open, value }) => (open && value.host === host ? value : []));

export const keepRecords: Reactor = (engine) => {
  const { view, client, host, stopping } = engine;
  const keep = (workflowId: string, { seq, value }: KeptRecord): void => {
    if (keptRecord(workflowId)?.seq !== seq) writeJson(pathOf(workflowId), { seq, value });
  };
  const isOpenHere = (id = ''): boolean => view.entry('task', id)?.open === true && view.get('task', id)?.host === host;

  /** Without a copy, all that is known of a deleted task is that it ended. Its dependants then ask a person. */
  async function keepDependency(id: string): Promise<void> {
    const workflowId = workflowIdOf('task', id);
    const entry = view.entry('task', id);
    if (entry) return entry.open ? undefined : keep(workflowId, entry);
    if (keptRecord(workflowId)) return;
    // The view can lag, so confirm with Temporal.
    const described = client.workflow.getHandle(workflowId).describe();
    if (await described.catch((error) => (isNotFound(error) ? undefined : Promise.reject(error)))) return;
    keep(workflowId, { seq: 0, value: { id, status: 'closed' } });
    view.announce({ kind: 'task', id });
  }

  /** The open tasks whose dependencies have been handled. */
  const seen = new Set<string>();
  const inBackground = (id: string, work: () => unknown): void =>
    void retryUntilDone(`keep a copy of ${id}`, stopping, async () => work());

  function onTaskChange({ id }: { id: string }): void {
    if (!isOpenHere(id)) seen.delete(id);
    else if (!seen.has(id)) {
      seen.add(id);
      for (const other of view.get('task', id)?.after ?? []) inBackground(other, () => keepDependency(other));
    }
    const ended = view.entry('task', id)?.open === false;
    if (ended && openTasks(engine).some(({ after }) => after.includes(id))) inBackground(id, () => keepDependency(id));
  }
  for (const task of openTasks(engine)) onTaskChange(task);
  view.on('task', onTaskChange);

  for (const kind of ['question', 'wait'] as const) {
    const keepIfOver = ({ id }: { id: string }): void => {
      const entry = view.entry(kind, id);
      const over =
        entry && ('over' in entry.value ? entry.value.yields && entry.value.over : entry.value.state !== 'open');
      if (over && isOpenHere(entry.value.task)) inBackground(id, () => keep(workflowIdOf(kind, id), entry));
    };
    view.entries(kind).forEach(keepIfOver);
    view.on(kind, keepIfOver);
  }
};

/** Removes the copies that no open task can need. */
export function dropKeptRecords(engine: Engine): void {
  const tasks = openTasks(engine);
  const open = new Set(tasks.map(({ id }) => id));
  const dependencies = new Set(tasks.flatMap(({ after }) => after.map((id) => nameOf(workflowIdOf('task', id)))));
  for (const name of unlessMissing(() => readdirSync(inHome('kept'))) ?? []) {
    const copy = keptRecord(name.replace('-', '/').replace(/\.json$/, ''));
    const owner = (copy?.value as { task?: string } | undefined)?.task ?? '';
    if (!dependencies.has(name) && !open.has(owner)) rmSync(inHome('kept', name), { force: true });
  }
}

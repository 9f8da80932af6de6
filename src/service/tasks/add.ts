import { rmSync } from 'node:fs';
import type { z } from 'zod';
import { profilesFor, requireProfile } from '../../adapters/agents/profiles';
import { requireStartable } from '../../adapters/agents/startable';
import { inspectCheckout, resolveCommit } from '../../adapters/git/checkout';
import { readRepoConfig, repoSettingsOf } from '../../config/repo-config';
import { LaybyError } from '../../domain/errors';
import type { IssueLink } from '../../domain/remote/issue';
import { defaultBranch } from '../../domain/task/branch-name';
import { refuseChildren } from '../../domain/task/lineage';
import { firstState, newTask } from '../../domain/task/start';
import type { TaskState } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { requireUndrained } from '../../engine/fleet/hosts';
import { freezeProfiles } from '../../engine/tasks/frozen-profiles';
import { freezeRepoFiles, settingsFolder } from '../../engine/tasks/repo-settings';
import { type IdRequest, withUniqueId } from '../../engine/temporal/own-id';
import { saveAttachments } from '../../home/attached-files';
import { inheritable, removeEnv, saveEnv } from '../../home/environments';
import { taskEnvName, taskFile, worktreePath } from '../../home/task-files';
import type { TaskOptions } from '../../operations/task-options';
import type { taskOperations } from '../../operations/tasks';
import { flushDisks } from '../../system/flush';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { requireRoomFor } from '../pools/wait-in-line';
import { quotaOfNewTask } from '../quota/task-limits';
import { chosenBase, chosenBranch } from './branches';
import { readAttachments } from './given-files';
import { planDelivery } from './origins';
import { startTask } from './start';

export type AddInput = z.output<(typeof taskOperations)['task add']['input']>;
export type NewTask = TaskOptions & {
  title: string;
  issue?: IssueLink;
  blockers?: IssueLink[];
  /** Tasks of the same backlog to come after. They have not started yet. */
  siblings?: string[];
  origin?: Pick<Task, 'schedule' | 'intake'>;
};

/** So that two calls cannot both take a branch's name, or add the last task that their family is allowed. */
export const ADDING_TURN = 'adding tasks';

export const taskRequest = (request: string, { title, issue }: Partial<NewTask>): IdRequest<'task'> => ({
  kind: 'task',
  request,
  resembles: (task) => (issue ? task.issue?.url === issue.url : task.title === title),
});

/** Refuses `count` new tasks from inside a task whose family has reached a limit. */
export function requireRoomInFamily({ engine, inside }: Context, count: number): void {
  const refusal = inside && count > 0 && refuseChildren(engine.view.list('task'), inside.task, count);
  if (refusal) throw LaybyError.from(refusal);
}

function requireValidDelivery({ deliver, auto_merge }: NewTask, { inside }: Context): void {
  if (auto_merge && (deliver ?? 'pr') !== 'pr')
    throw new LaybyError('invalid', 'Only a pull request can be merged; deliver `pr`, or do not auto-merge.', {
      recovery: 'layby task add --help',
    });
  if (auto_merge && inside) {
    throw new LaybyError('not_allowed', 'Only an operator may have a task merge by itself.', { code: 'OPERATOR_ONLY' });
  }
}

export function addTask(input: NewTask, context: Context): Promise<Task> {
  const { engine, caller, inside } = context;
  const add = (): Promise<Task> =>
    withUniqueId(
      engine.view,
      taskRequest(caller.request, input),
      async (id, existing) => existing ?? makeTask(id, input, context),
    );
  return inside || input.branch ? inTurn(ADDING_TURN, add) : add();
}

async function makeTask(id: string, input: NewTask, context: Context): Promise<Task> {
  const state = await prepareTask(id, input, context);
  await startTask(context.engine, state);
  return state.task;
}

/** Removes the files of a task that was prepared and will not start. */
export function discardTask(id: string): void {
  removeEnv(taskEnvName(id));
  rmSync(taskFile(id), { recursive: true, force: true });
}

/** Writes a task's files and gives its first state. Checks everything first, so that a refusal leaves nothing behind. */
export async function prepareTask(id: string, input: NewTask, context: Context): Promise<TaskState> {
  const { engine, config, caller, sender, inside } = context;
  requireValidDelivery(input, context);
  requireRoomInFamily(context, 1);
  requireUndrained(engine);

  const env = inheritable(caller.env);
  const checkout = await inspectCheckout(caller.cwd, env);
  const folder = await settingsFolder(id, checkout.root, env);
  const repoConfig = readRepoConfig(folder);
  const { base: usualBase = checkout.branch, stacks, task: defaults } = repoConfig;
  const { deliver = input.auto_merge ? 'pr' : defaults.deliver, issue = null, blockers } = input;
  // No auto-merge from inside a task: an agent can edit its worktree's layby.yaml.
  const auto_merge = deliver === 'pr' && !inside && (input.auto_merge ?? defaults.auto_merge);
  const requestedBase = input.base ? await chosenBase(checkout, env, input.base, deliver === 'pr') : usualBase;
  const planned = deliver === 'pr' ? await planDelivery(checkout, env, requestedBase) : undefined;
  const base = planned?.base ?? requestedBase;
  const base_commit =
    planned?.base_commit ?? (base === checkout.branch ? checkout.head : await resolveCommit(checkout.root, env, base));
  if (!base_commit)
    throw new LaybyError('invalid', `The base "${base}" in layby.yaml is not a branch or commit of this repository.`);
  if (deliver === 'land' && !(await resolveCommit(checkout.root, env, `refs/heads/${base}`)))
    throw new LaybyError('invalid', `Work can land only on a local branch, and the base "${base}" is none.`);
  const wanted = { git_dir: checkout.gitDir, base, pushRemote: planned?.delivery.to.pushRemote };
  // A schedule or an intake adds many tasks, and only one at a time can have the plain name.
  const branch = input.branch
    ? await chosenBranch({ ...wanted, branch: input.branch }, engine, env, input.origin && `${input.branch}-${id}`)
    : defaultBranch(id);
  const files = await readAttachments(input.attach, context);

  const known = profilesFor(config, env);
  const developer = input.developer ?? defaults.developer ?? ([...known.keys()][0] as string);
  const reviewer = input.reviewer ?? defaults.reviewer ?? developer;
  for (const name of new Set([developer, reviewer]))
    await requireStartable(name, requireProfile(known, name), env, checkout.root);
  const after = [
    ...new Set(input.after.map((prefix) => engine.view.find('task', prefix).id)),
    ...(input.siblings ?? []),
  ];

  const quota = quotaOfNewTask(context, { id, profiles: [developer, reviewer] }, input, defaults);
  const stack = defaults.stack === undefined ? undefined : stacks[defaults.stack];
  if (stack) requireRoomFor(context, engine.pools.idOf(stack.pool), stack.units);

  // The base may have been committed a moment ago, and git does not fsync commits by default.
  await flushDisks(checkout.gitDir);
  saveEnv(taskEnvName(id), env);
  freezeRepoFiles(id, folder, repoConfig);
  const { profiles, limits } = freezeProfiles(engine.host, id, [developer, reviewer]);
  const { title, body, accept, max_rounds = defaults.max_rounds } = input;
  const task = newTask(
    {
      id,
      request: caller.request,
      parent: inside?.task,
      ...input.origin,
      attachments: saveAttachments(id, files),
      branch,
      title,
      body,
      accept,
      host: engine.host,
      max_rounds,
      developer,
      reviewer,
      after,
      deliver,
      auto_merge,
      ...quota,
      issue,
      repo: checkout.root,
      git_dir: checkout.gitDir,
      base,
      base_commit,
      worktree: worktreePath(id),
    },
    sender.by,
  );
  return firstState({
    task,
    profiles,
    limits,
    stage: input.plan ? 'plan' : 'develop',
    delivery: planned?.delivery,
    blockers,
    frozen: { ...repoSettingsOf(repoConfig), rounds: max_rounds },
  });
}

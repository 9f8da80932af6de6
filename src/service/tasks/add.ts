import type { z } from 'zod';
import { profilesFor, requireProfile } from '../../adapters/agents/profiles';
import { requireStartable } from '../../adapters/agents/startable';
import { inspectCheckout, resolveCommit } from '../../adapters/git/checkout';
import { readRepoConfig, repoSettingsOf } from '../../config/repo-config';
import { LaybyError } from '../../domain/errors';
import type { IssueLink } from '../../domain/remote/issue';
import { refuseChildren } from '../../domain/task/lineage';
import { firstState, newTask } from '../../domain/task/start';
import type { Task } from '../../domain/task/task';
import { requireUndrained } from '../../engine/fleet/hosts';
import { freezeProfiles } from '../../engine/tasks/frozen-profiles';
import { freezeRepoFiles, settingsFolder } from '../../engine/tasks/repo-settings';
import { type IdRequest, withUniqueId } from '../../engine/temporal/own-id';
import { inheritable, saveEnv } from '../../home/environments';
import { taskEnvName, worktreePath } from '../../home/task-files';
import type { taskOperations } from '../../operations/tasks';
import { flushDisks } from '../../system/flush';
import { inTurn } from '../../system/in-turn';
import type { Context } from '../context';
import { requireRoomFor } from '../pools/wait-in-line';
import { planDelivery } from './origins';
import { startTask } from './start';

export type AddInput = z.output<(typeof taskOperations)['task add']['input']>;
export type NewTask = AddInput & { title: string; issue?: IssueLink; blockers?: IssueLink[] };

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

export function addTask(input: NewTask, context: Context): Promise<Task> {
  const { engine, caller, inside } = context;
  const add = (): Promise<Task> =>
    withUniqueId(
      engine.view,
      taskRequest(caller.request, input),
      async (id, existing) => existing ?? makeTask(id, input, context),
    );
  // Serialized, so that two agents cannot both add the last task that their family is allowed.
  return inside ? inTurn('tasks that tasks add', add) : add();
}

/** Checks everything first, so that a refused task leaves nothing behind. */
async function makeTask(id: string, input: NewTask, context: Context): Promise<Task> {
  const { engine, config, caller, sender, inside } = context;
  requireRoomInFamily(context, 1);
  requireUndrained(engine);

  const env = inheritable(caller.env);
  const checkout = await inspectCheckout(caller.cwd, env);
  const folder = await settingsFolder(id, checkout.root, env);
  const repoConfig = readRepoConfig(folder);
  const { base: requestedBase = checkout.branch, stacks, task: defaults } = repoConfig;
  const { deliver = input.auto_merge ? 'pr' : defaults.deliver, issue = null, blockers } = input;
  // No auto-merge from inside a task: an agent can edit its worktree's layby.yaml.
  const auto_merge = deliver === 'pr' && !inside && (input.auto_merge ?? defaults.auto_merge);
  const planned = deliver === 'pr' ? await planDelivery(checkout, env, requestedBase) : undefined;
  const base = planned?.base ?? requestedBase;
  const base_commit =
    planned?.base_commit ?? (base === checkout.branch ? checkout.head : await resolveCommit(checkout.root, env, base));
  if (!base_commit)
    throw new LaybyError('invalid', `The base "${base}" in layby.yaml is not a branch or commit of this repository.`);
  if (deliver === 'land' && !(await resolveCommit(checkout.root, env, `refs/heads/${base}`)))
    throw new LaybyError('invalid', `Work can land only on a local branch, and the base "${base}" is none.`);

  const known = profilesFor(config, env);
  const developer = input.developer ?? defaults.developer ?? ([...known.keys()][0] as string);
  const reviewer = input.reviewer ?? defaults.reviewer ?? developer;
  for (const name of new Set([developer, reviewer]))
    await requireStartable(name, requireProfile(known, name), env, checkout.root);
  const after = [...new Set(input.after.map((prefix) => engine.view.find('task', prefix).id))];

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
      issue,
      repo: checkout.root,
      git_dir: checkout.gitDir,
      base,
      base_commit,
      worktree: worktreePath(id),
    },
    sender.by,
  );
  await startTask(
    engine,
    firstState({
      task,
      profiles,
      limits,
      stage: input.plan ? 'plan' : 'develop',
      delivery: planned?.delivery,
      blockers,
      frozen: { ...repoSettingsOf(repoConfig), rounds: max_rounds },
    }),
  );
  return task;
}

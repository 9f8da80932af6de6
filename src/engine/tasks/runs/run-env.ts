import type { Env } from '../../../domain/process';
import type { StepInput } from '../../../domain/task/activity-inputs';
import { withCliOnPath } from '../../../home/cli-on-path';
import { taskEnvName } from '../../../home/task-files';
import { markEnv } from '../../../system/processes/marks';
import { stackUserEnv } from '../../leases/connection';
import { taskEnv } from '../environment';

export function runEnv({ task, lease }: StepInput): Env {
  // Even with no stack, an agent's `docker compose down` or `supabase stop` must not hit the user's project.
  const project = `layby-${task.id}`;
  return {
    ...withCliOnPath(taskEnv(task.id)),
    ...markEnv(taskEnvName(task.id)),
    COMPOSE_PROJECT_NAME: project,
    SUPABASE_PROJECT_ID: project,
    ...(lease && stackUserEnv(lease)),
    LAYBY_TASK: task.id,
    LAYBY_ROUND: String(task.round),
  };
}

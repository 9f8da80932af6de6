import { lastValidConfig, readHomeConfig } from '../config/home-config';
import { validate } from '../config/validate';
import type { Caller, Progress } from '../domain/caller';
import { describeProblems, LaybyError } from '../domain/errors';
import type { Env } from '../domain/process';
import { loadEnv } from '../home/environments';
import { operatorOnly } from '../home/inside-task';
import { rememberSshAgent } from '../home/ssh-agents';
import { taskEnvName } from '../home/task-files';
import { type OperationName, operations } from '../operations';
import type { Operation } from '../operations/operation';
import type { Context, Daemon } from './context';
import { forward } from './fleet/forward';
import { routes } from './fleet/routes';
import { followClusterSettings } from './fleet/switch';
import { handlers } from './handlers';
import { withSlotLending } from './tasks/lend-slot';

export interface Invocation {
  operation: string;
  input: unknown;
  caller: Caller;
  signal: AbortSignal;
  progress(progress: Progress): void;
}

/** The daemon runs git, gh and agents outside any sandbox, so a task's agent must not choose their `PATH`. */
const envForTaskCaller = (task: string, env: Env): Env => ({
  ...loadEnv(taskEnvName(task)),
  ...Object.fromEntries(Object.entries(env).filter(([key]) => key.startsWith('LAYBY_'))),
});

/** Validates and runs one operation. The CLI, MCP server, library and dashboard all come through here. */
export async function invoke(
  daemon: Daemon,
  { operation: name, input, caller: rawCaller, signal, progress }: Invocation,
): Promise<unknown> {
  const { engine } = daemon;
  if (!Object.hasOwn(operations, name)) {
    throw new LaybyError('invalid', `There is no operation "${name}".`, { recovery: 'layby help --tools' });
  }
  const operation: Operation = operations[name as keyof typeof operations];
  const task = rawCaller.env.LAYBY_TASK;
  const inside =
    task && engine.view.entry('task', task) ? { task, agent: Boolean(rawCaller.env.LAYBY_ROLE) } : undefined;
  if (inside && !operation.agent) throw operatorOnly(name);
  const caller =
    inside && !operation.ownCommand ? { ...rawCaller, env: envForTaskCaller(inside.task, rawCaller.env) } : rawCaller;

  if (!task && !caller.from) rememberSshAgent(caller.env);

  const parsed = validate(operation.input, input ?? {});
  if (parsed.problems) {
    const { problems } = parsed;
    throw new LaybyError('invalid', describeProblems(problems), {
      recovery: `layby ${name} --help`,
      fields: { problems },
    });
  }

  // Skip catching up when releasing a lock: it needs no fresh view, and the next holder is waiting.
  if (!(operation.internal && operation.despiteConfig)) await engine.fleet?.catchUp();
  // An invalid config.yaml fails new calls, but never a wait that is reconnecting.
  const config = operation.despiteConfig || caller.outages.length > 0 ? lastValidConfig() : readHomeConfig();
  if (operation.despiteConfig) void engine.pools.reconfigure().catch(() => {});
  else {
    if (!caller.from) followClusterSettings(daemon, config);
    await engine.fleet?.announce();
    await engine.pools.reconfigure();
  }
  const sender = {
    request: caller.request,
    by: caller.from?.by || caller.env.LAYBY_OWNER || caller.env.USER || caller.env.LOGNAME || 'operator',
  };
  const context: Context = { daemon, engine, config, caller, sender, inside, signal, progress };
  const host = engine.fleet && routes[name as OperationName]?.(parsed.value as never, context);
  if (host && host !== engine.host) return forward(context, host, name, input);
  const handler = handlers[name as keyof typeof handlers] as (input: unknown, context: Context) => Promise<unknown>;
  return withSlotLending(name, context, () => handler(parsed.value, context)).finally(
    () => operation.reads || engine.fleet?.flush(),
  );
}

import { closeSync, constants, openSync, rmSync, writeSync } from 'node:fs';
import { LaybyError } from '../../domain/errors';
import type { ProcessId } from '../../domain/process';
import type { Run } from '../../domain/recorded-run';
import { workflowIdOf } from '../../domain/records';
import { clip } from '../../domain/text';
import { iso } from '../../domain/time';
import { requireLive } from '../../engine/fleet/hosts';
import { type IdRequest, withUniqueId } from '../../engine/temporal/own-id';
import { startOnce } from '../../engine/temporal/start-once';
import { commandFile, launchFile, recordedDir } from '../../home/run-files';
import type { RunReceipt, runOperations } from '../../operations/runs';
import { readTail, readText, unlessDamaged, writeAtomic, writeJson } from '../../system/files';
import { stdoutOf, wasLaunched } from '../../system/processes/detached';
import { exitFileOf } from '../../system/processes/exit-status';
import { identifyFor } from '../../system/processes/identity';
import { markEnv } from '../../system/processes/marks';
import { blockedBy } from '../blocked-by';
import type { Context, Handlers } from '../context';
import { ownerOf } from '../owner';
import { planRun, type RunInput, type RunPlan, shownCommand } from './plan';

const find = ({ engine }: Context, id: string): Run => engine.view.find('run', id, 'layby run list').value;

function rowOf({ id, request: _request, within: _within, relay: _relay, ...run }: Run): RunReceipt {
  const command = unlessDamaged(() => readText(commandFile(id)));
  return { run_id: id, ...run, command_line: command && clip(command, 1000) };
}

const receiptOf = (run: Run): RunReceipt => ({ ...rowOf(run), log_tail: readTail(run.log) });

const runRequest = ({ caller }: Context, { command }: RunInput): IdRequest<'run'> => ({
  kind: 'run',
  request: caller.request,
  resembles: ({ id, kind }) => (command ? readText(commandFile(id)) === shownCommand(command) : kind === 'test'),
});

async function record(context: Context, id: string, input: RunInput, plan: RunPlan, relay?: ProcessId): Promise<void> {
  const { engine, caller, inside } = context;
  const { lock, stack, command } = input;
  const run: Run = {
    id,
    request: caller.request,
    host: engine.host,
    owner: ownerOf(caller, input.owner),
    task: inside?.task,
    within: input.detach ? undefined : blockedBy(context),
    relay,
    lock,
    stack,
    kind: command ? 'run' : 'test',
    cwd: plan.cwd,
    log: stdoutOf(recordedDir(id)),
    state: 'running',
    exit_code: null,
    started_at: iso(),
    ended_at: null,
  };
  writeAtomic(commandFile(id), plan.shown);
  if (!relay) writeJson(launchFile(id), plan);
  try {
    await startOnce(engine, 'run', id, run, { record: run, summary: run.kind });
    // An earlier attempt may have launched the run. Nothing else would then remove this file, which holds its env.
    if (wasLaunched(recordedDir(id))) rmSync(launchFile(id), { force: true });
  } catch (error) {
    // The workflow may still start; without this file it launches nothing.
    rmSync(launchFile(id), { force: true });
    throw error;
  }
}

async function waitForEnd(context: Context, id: string): Promise<RunReceipt> {
  const ended = (): Run | undefined => {
    const run = find(context, id);
    if (run.state !== 'running') return run;
    if (context.engine.view.entry('run', id)?.open) return undefined;
    throw new LaybyError('not_allowed', `The run ${id} was terminated in Temporal; its log is ${run.log}.`);
  };
  return receiptOf((await context.engine.view.until([workflowIdOf('run', id)], ended, context)) as Run);
}

async function startRun(input: RunInput, context: Context): Promise<RunReceipt> {
  const run = await withUniqueId(context.engine.view, runRequest(context, input), async (id, existing) => {
    if (existing) return existing;
    const plan = await planRun(context, id, input);
    if (plan.confined) {
      const message = 'A command from inside a sandbox has to run there, so it cannot be detached or run as a tool.';
      const recovery = 'in your shell: layby run -- COMMAND; for the check of a task: layby test --detach';
      throw new LaybyError('not_allowed', message, { code: 'SANDBOXED', recovery });
    }
    await record(context, id, input, plan);
    return find(context, id);
  });
  const { id } = run;
  if (input.detach) return rowOf(run);
  context.progress({ text: `Recorded as the run ${id}.`, run_id: id, log: run.log });
  return waitForEnd(context, id);
}

export const runHandlers: Handlers<typeof runOperations> = {
  run: startRun,
  test: startRun,
  'run show': async ({ id }, context) => receiptOf(find(context, id)),

  async 'run relay'(input, context) {
    const { engine, caller } = context;
    const relay = identifyFor(caller, caller.pid);
    if (!relay) throw new LaybyError('not_allowed', 'The daemon cannot see this process, so it cannot record its run.');
    return withUniqueId(engine.view, runRequest(context, input), async (id) => {
      const plan = await planRun(context, id, input);
      await record(context, id, input, plan, relay);
      return { run_id: id, argv: plan.argv, cwd: plan.cwd, env: { LAYBY_RUN: id, ...markEnv(recordedDir(id)) } };
    });
  },

  async 'run report'({ id: prefix, offset, base64, exit_code }, context) {
    const run = find(context, prefix);
    if (run.state !== 'running') return receiptOf(run);
    if (!run.relay || run.relay.pid !== identifyFor(context.caller, context.caller.pid)?.pid)
      throw new LaybyError('not_allowed', `This process does not carry out the run ${run.id}.`);
    // Written at its offset, so that a repeated report changes nothing.
    const [log, bytes] = [
      openSync(run.log, constants.O_WRONLY | constants.O_CREAT, 0o600),
      Buffer.from(base64, 'base64'),
    ];
    try {
      writeSync(log, bytes, 0, bytes.length, offset);
    } finally {
      closeSync(log);
    }
    if (exit_code === undefined) return rowOf(run);
    writeAtomic(exitFileOf(recordedDir(run.id)), `${exit_code}\n`);
    return waitForEnd(context, run.id);
  },

  async 'run list'({ limit }, { engine }) {
    const all = engine.view.list('run').sort((a, b) => (a.started_at < b.started_at ? 1 : -1));
    let remaining = limit;
    const shown = all.filter(({ state }) => state === 'running' || remaining-- > 0);
    return { runs: shown.reverse().map(rowOf), total: all.length };
  },

  async 'run cancel'({ id: prefix }, context) {
    const { engine, sender, signal, inside, caller } = context;
    const { id, task, state, host } = find(context, prefix);
    if (inside && task !== inside.task)
      throw new LaybyError('not_allowed', `The run ${id} does not belong to this task.`);
    if (state !== 'running' && caller.outages.length === 0)
      throw new LaybyError('not_allowed', `The run ${id} has already ended: it is ${state}.`, { code: 'FINISHED' });
    requireLive(engine, host);
    await engine.workflows.request('run', id, 'cancel', sender, signal);
    return waitForEnd(context, id);
  },
};

import { dirname } from 'node:path';
import type { Command } from 'commander';
import { call } from '../../client/call';
import { LaybyError } from '../../domain/errors';
import type { Input } from '../../operations';
import type { RunReceipt } from '../../operations/runs';
import { exitStatusIn } from '../../system/processes/exit-status';
import { action, Interrupted, integer, type Reply, withReceiptLimit } from '../action';
import { followLog } from '../follow-log';
import { giveUp } from '../give-up';
import { renderRun, renderRuns } from '../render/runs';
import { next, print } from '../terminal';
import { waitFor } from '../waiting';

type RunInput = Input<'test'> & { command?: string[] };

type RunResult = Pick<RunReceipt, 'run_id' | 'log' | 'state' | 'exit_code' | 'reason'>;

/** Has the daemon run the command, and copies its log to standard output until it ends. */
async function runAndFollow({ command, ...rest }: RunInput): Promise<RunResult> {
  let run: { id: string; log: string; finish(): void } | undefined;
  let disconnected = false;
  const recording = waitFor(
    (callOptions) => {
      const options: typeof callOptions = {
        ...callOptions,
        onProgress({ run_id, log, text }) {
          disconnected = !run_id;
          if (run && run_id) return;
          if (text) print(text, 2);
          if (run_id) run = { id: run_id as string, log: log as string, finish: followLog(log as string) };
        },
      };
      return command ? call('run', { command, ...rest }, options) : call('test', rest, options);
    },
    { giveUp: (request) => giveUp('run', { request, run_id: run?.id }) },
  );
  // After `layby stop` no daemon reports the end, so read the exit status file, as the next daemon will.
  const resultFromDisk = new Promise<RunResult>((resolve) =>
    setInterval(() => {
      const exit_code = run && disconnected ? exitStatusIn(dirname(run.log)) : undefined;
      if (run && exit_code !== undefined)
        resolve({ run_id: run.id, log: run.log, state: exit_code === 0 ? 'passed' : 'failed', exit_code });
    }, 500),
  );
  return Promise.race([recording, resultFromDisk])
    .catch((error) => {
      throw error instanceof Interrupted ? new Interrupted(error.signal, { run_id: run?.id }) : error;
    })
    .finally(() => run?.finish());
}

async function recordRun(input: RunInput): Promise<Reply> {
  const { command, detach, ...settings } = input;
  if (detach) {
    const fields = await (command
      ? call('run', { command, detach, ...settings })
      : call('test', { detach, ...settings }));
    const { run_id } = fields;
    return { fields, text: () => `Started the run ${run_id}.\n${next(`layby wait test-run:id=${run_id}`)}` };
  }
  const fields = await runAndFollow(input).catch(async (error) => {
    if (!(error instanceof LaybyError) || error.details.code !== 'SANDBOXED') throw error;
    return (await import('../relayed-run')).relayRun({ command, ...settings });
  });
  const { run_id, state, exit_code, reason } = fields;
  if (exit_code !== null) return { fields, exit: exit_code, afterOutput: true };
  throw new LaybyError(state === 'lost' ? 'internal' : 'not_allowed', `The run ${run_id} is ${state}: ${reason}.`, {
    code: `RUN_${state.toUpperCase()}`,
    recovery: `layby run show ${run_id}`,
    fields: { ...fields },
  });
}

export function register(program: Command): void {
  const runCommand = (usage: string, description: string): Command =>
    withReceiptLimit(program.command(usage).description(description))
      .option('--detach', 'return at once with the id of the run')
      .option('--lock <name>', 'hold this lock while it runs')
      .option('--stack [name]', 'run it against this stack')
      .option('--owner <name>', 'whose run it is (default: LAYBY_OWNER, else this worktree)');
  const inputOf = ({ detach, lock, stack, owner }: RunInput): RunInput => ({ detach, lock, stack, owner });

  const run = runCommand(
    'run <command...>',
    'run a command, given after --, so that its result and log outlive this call',
  ).usage('[options] -- <command...> | list | show <id> | cancel <id>');
  action<RunInput, [string[]]>(run, ([command], options) => recordRun({ command, ...inputOf(options) }));
  action<RunInput>(runCommand('test', "run the repository's check as a recorded run"), (_args, options) =>
    recordRun(inputOf(options)),
  );

  // After `--`, a word such as `cancel` names a program, not a subcommand.
  if (!process.argv.includes('--')) registerRecords(run);
}

function registerRecords(run: Command): void {
  action<{ limit?: number }>(
    run
      .command('list')
      .description('show the latest recorded runs')
      .option('--limit <n>', 'ended runs to show (default: 20)', integer(1, 10_000)),
    async (_args, { limit }) => {
      const fields = await call('run list', { limit });
      return { fields, text: () => (fields.total > 0 ? renderRuns(fields.runs) : 'No run has been recorded.') };
    },
  );
  action(run.command('show <id>').description("show a run's result and the end of its log"), async ([id]) => {
    const fields = await call('run show', { id });
    return { fields, text: () => renderRun(fields) };
  });
  action(run.command('cancel <id>').description('end a run and all that it started'), async ([id]) => {
    const fields = await call('run cancel', { id });
    return { fields, text: () => `The run ${fields.run_id} is ${fields.state}.` };
  });
}

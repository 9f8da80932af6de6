import type { Command } from 'commander';
import { type CallOptions, call } from '../../client/call';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { setFields } from '../../domain/set-fields';
import { oneLine } from '../../domain/text';
import type { Input } from '../../operations';
import type { StackReceipt } from '../../operations/stacks';
import { action, Interrupted, type Reply, withReceiptLimit } from '../action';
import { giveUp } from '../give-up';
import { renderLease, renderLeases, warningsOf } from '../render/stacks';
import { next, print } from '../terminal';
import { type LineOptions, lineInput, waitFor, waitInLine, withLineOptions } from '../waiting';

export interface StackOptions extends LineOptions {
  slot?: string;
  idleTtl?: string;
  provisionTimeout?: string;
  reapTimeout?: string;
  host?: string;
  wait?: boolean;
  reap?: boolean;
}

const inputOf = (name: string | undefined, options: StackOptions): Input<'stack up'> => {
  const { slot, host, wait, idleTtl, provisionTimeout, reapTimeout } = options;
  const limits = { idle_ttl: idleTtl, provision_timeout: provisionTimeout, reap_timeout: reapTimeout };
  return { name, slot, host, wait, ...limits, ...lineInput(options) };
};

/** Waits for a stack, recording from its progress the lease and slot lock that Ctrl-C must give up. */
async function waitForStack<T>(
  { timeout }: StackOptions,
  makeCall: (callOptions: CallOptions) => Promise<T>,
): Promise<{ answer: T; ticket: string }> {
  const known: { lease_id?: string; turn?: string } = {};
  const callAndTrack = async (callOptions: CallOptions): Promise<{ answer: T; ticket: string }> => {
    const answer = await makeCall({
      ...callOptions,
      onProgress(progress) {
        const { lease_id = known.lease_id, turn = known.turn } = progress as typeof known;
        setFields(known, { lease_id, turn });
        callOptions.onProgress?.(progress);
      },
    });
    return { answer, ticket: callOptions.request as string };
  };
  return waitInLine(callAndTrack, { timeout, giveUp: (request) => giveUp('stack up', { request, ...known }) }).catch(
    (error) => {
      const { lease_id } = known;
      if (error instanceof Interrupted) throw new Interrupted(error.signal, { lease_id });
      if (error instanceof LaybyError) error.details.fields = { lease_id, ...error.details.fields };
      throw error;
    },
  );
}

export interface StackUse<T> {
  /** Absent if `work` did not run, which happens only with `wait: false`. */
  result?: T;
  /** The lease as the command left it. */
  receipt: Partial<StackReceipt>;
}

/** Runs `work` on a stack for the process `pid`. If the lease is lost, that process is ended and this one exits 9. */
export async function withStack<T>(
  name: string | undefined,
  pid: number,
  options: StackOptions,
  work: (env: Env, receipt: StackReceipt) => Promise<T>,
): Promise<StackUse<T>> {
  const { reap, reapTimeout } = options;
  const input = { ...inputOf(name, options), pid, reap };
  const { answer, ticket } = await waitForStack(options, (callOptions) => call('stack enter', input, callOptions));
  const { env, ...entered } = answer;
  const { lease_id, stack, slot, connection, adopted, outdated, unhealthy } = entered;
  if (!env || !lease_id) return { receipt: entered };
  for (const warning of warningsOf(entered as StackReceipt)) print(warning, 2);

  // If `work` throws, the daemon (or the next one, if it is down) sees that the process has ended.
  const result = await work(env, entered as StackReceipt);
  const leaving = { id: lease_id, ticket, reap, reap_timeout: reapTimeout };
  const left = await (reap
    ? waitFor((callOptions) => call('stack leave', leaving, callOptions), { timeout: reapTimeout ?? '5m' })
    : call('stack leave', leaving, { start: false }).catch((error) => {
        if (error instanceof LaybyError && error.kind === 'unreachable') return { lease_id, stack, slot };
        throw error;
      }));
  return { result, receipt: { ...left, connection, adopted, outdated, unhealthy } };
}

/** In `stack run [NAME] -- COMMAND`, only the `--` tells a name from the command's first word. */
function splitAtDashes(words: string[]): { name?: string; argv: string[] } {
  const dashes = process.argv.indexOf('--');
  const before = dashes < 0 ? 1 : words.length - (process.argv.length - dashes - 1);
  if (before <= 1 && before < words.length) return { name: words.slice(0, before)[0], argv: words.slice(before) };
  throw new LaybyError('invalid', 'Give at most one stack, then --, then the command.', {
    code: 'USAGE',
    recovery: 'layby stack run --help',
  });
}

const leaseReply = (fields: StackReceipt): Reply => ({ fields, text: () => renderLease(fields) });

export function register(program: Command): void {
  const stack = program.command('stack').description('lease a database or other services, one copy for each worktree');
  const withReapTimeout = (command: Command): Command =>
    command.option('--reap-timeout <duration>', 'how long to wait for the proof of a teardown (default: 5m)');
  const queueCommand = (usage: string, description: string): Command =>
    withReapTimeout(withLineOptions(stack.command(usage).description(description)))
      .option('--slot <name>', 'one of several copies for this worktree')
      .option('--idle-ttl <duration>', 'how long it lasts without use or touch (default: 30m)')
      .option('--provision-timeout <duration>', 'how long it may take to come up (default: 15m)')
      .option('--host <name>', 'the host on which it runs, or any for the first with room')
      .option('--no-wait', 'if there is a line, join it and return at once');
  const subcommand = (usage: string, description: string): Command =>
    withReceiptLimit(stack.command(usage).description(description));

  action<StackOptions, [string | undefined]>(
    queueCommand('up [name]', 'wait for room, bring a stack up and print its connection'),
    async ([name], options) =>
      leaseReply(
        (await waitForStack(options, (callOptions) => call('stack up', inputOf(name, options), callOptions))).answer,
      ),
  );

  action<StackOptions, [string[]]>(
    queueCommand('run <command...>', "run a command with a stack's connection in its environment")
      .usage('[options] [name] -- <command...>')
      .option('--reap', 'tear the stack down afterwards'),
    async ([words], options) => {
      const { name, argv } = splitAtDashes(words);
      const command = (await import('../gated-command')).gateCommand(argv);
      const purpose = options.purpose ?? oneLine(argv[0] ?? '', 80);
      let exit_code: number | undefined;
      const { receipt } = await withStack(name, command.pid, { ...options, purpose }, async (env) => {
        exit_code = await command.run(env);
      }).catch((error) => {
        if (error instanceof LaybyError) error.details.fields = { ...error.details.fields, exit_code };
        throw error;
      });
      if (exit_code !== undefined) return { fields: { ...receipt, exit_code }, exit: exit_code, afterOutput: true };
      const text = (): string =>
        `The command has not run: ${receipt.stack} is not free yet.\n${next('layby stack list')}`;
      return { fields: receipt, text };
    },
  );

  action(subcommand('status <id>', "show a lease's state, place and connection"), async ([id]) =>
    leaseReply(await call('stack status', { id })),
  );

  action(subcommand('touch <id>', 'keep a lease for another idle-ttl, and measure its stack'), async ([id]) => {
    const fields = await call('stack touch', { id });
    const { usage } = fields;
    const measured =
      usage && `It uses ${Math.ceil(usage.memory_bytes / 2 ** 20)} MB and ${usage.cpu_percent}% of a core.`;
    return { fields, text: () => renderLease({ ...fields, connection: undefined }, measured ? [measured] : []) };
  });

  action<StackOptions>(
    withReapTimeout(subcommand('done <id>', 'finish with a stack, which stays idle for next time')).option(
      '--reap',
      'tear it down now, and wait for the proof',
    ),
    async ([id], { reap, reapTimeout }) => {
      const input = { id, reap, reap_timeout: reapTimeout };
      return leaseReply(
        await waitFor((callOptions) => call('stack done', input, callOptions), { timeout: reapTimeout ?? '5m' }),
      );
    },
  );

  action(subcommand('resume <id>', "take up a lease's held place again"), async ([id]) =>
    leaseReply(await call('stack resume', { id })),
  );

  action<StackOptions & { force?: boolean }>(
    withReapTimeout(subcommand('cancel <id>', 'end a lease in any state, and wait for the proof')).option(
      '--force',
      'give its units back even without proof',
    ),
    async ([id], { force, reapTimeout }) => {
      const input = { id, force, reap_timeout: reapTimeout };
      return leaseReply(
        await waitFor((callOptions) => call('stack cancel', input, callOptions), { timeout: reapTimeout ?? '5m' }),
      );
    },
  );

  action<{ all?: boolean }>(
    subcommand('list', 'show the leases').option('--all', 'reaped ones too'),
    async (_args, { all }) => {
      const fields = await call('stack list', { all });
      return {
        fields,
        text: () => (fields.leases.length > 0 ? renderLeases(fields.leases) : `No leases.\n${next('layby stack up')}`),
      };
    },
  );
}

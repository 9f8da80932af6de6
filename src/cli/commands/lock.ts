import type { Command } from 'commander';
import { call } from '../../client/call';
import { lockCommand } from '../../domain/next-commands';
import type { Env } from '../../domain/process';
import { oneLine } from '../../domain/text';
import { localTime } from '../../domain/time';
import type { LockReceipt } from '../../operations/locks';
import { action, integer, type Reply, withReceiptLimit } from '../action';
import { renderPools } from '../render/pools';
import { next, print } from '../terminal';
import { type LineOptions, lineInput, waitInLine, withLineOptions } from '../waiting';

interface LockOptions extends LineOptions {
  units?: number;
}

// If the daemon is down, the next one sees that the command has ended.
const leave = (name: string, ticket: string): Promise<unknown> =>
  call('lock leave', { name, ticket }, { start: false }).then(
    ({ lost }) => lost && print(`layby: ${name} ran out while this host was cut off from its cluster.`, 2),
    () => {},
  );

const wasCutOff = async (ticket: string): Promise<true | undefined> =>
  (await import('../../home/fleet-locks')).cutOffTickets.read()?.includes(ticket) || undefined;

/** Runs `work` while the lock is held on behalf of the process `pid`. */
async function withLock<T>(
  name: string,
  pid: number,
  options: LockOptions,
  work: (env: Env, receipt: LockReceipt) => Promise<T>,
): Promise<T> {
  const input = { name, pid, units: options.units, ...lineInput(options) };
  const { env, ...receipt } = await waitInLine((callOptions) => call('lock enter', input, callOptions), {
    timeout: options.timeout,
    giveUp: (ticket) => leave(name, ticket),
  });
  try {
    return await work(env, receipt);
  } finally {
    if (!receipt.nested) await leave(name, receipt.ticket);
  }
}

const removal = (fields: { name: string; tickets: string[] }, done: string, nothing: string): Reply => ({
  fields,
  text: () => (fields.tickets.length > 0 ? done : nothing),
});

export function register(program: Command): void {
  const lock = program.command('lock').description('take turns at anything, in a fair queue that keeps your place');
  const queueCommand = (usage: string, description: string): Command =>
    withLineOptions(
      lock.command(usage).description(description).option('--units <n>', 'how much of it to take', integer(1, 10_000)),
    );
  const subcommand = (usage: string, description: string): Command =>
    withReceiptLimit(lock.command(usage).description(description));

  action<LockOptions, [string, string[]]>(
    queueCommand('run <name> <command...>', 'run a command, given after --, while holding a lock').usage(
      '[options] <name> -- <command...>',
    ),
    async ([name, argv], options) => {
      const command = (await import('../gated-command')).gateCommand(argv);
      const purpose = options.purpose ?? oneLine(argv[0] ?? '', 80);
      return withLock(name, command.pid, { ...options, purpose }, async (env, receipt) => {
        const exit = await command.run(env);
        const cut_off = exit === 0 ? undefined : await wasCutOff(receipt.ticket);
        if (cut_off) print(`layby: the command was ended, because this host is cut off and ${name} runs out.`, 2);
        return { fields: { ...receipt, exit_code: exit, cut_off }, exit, afterOutput: true };
      });
    },
  );

  action<LockOptions & { wait: boolean; pid?: number }>(
    queueCommand('acquire <name>', 'take a lock and keep it until release')
      .option('--no-wait', 'join the line and return at once')
      .option('--pid <pid>', 'keep the lock as long as this process lives', integer(1)),
    async ([name], options) => {
      const { units, pid, wait, timeout } = options;
      const input = { name, units, pid, wait, ...lineInput(options) };
      const giveUp = (ticket: string): Promise<unknown> => leave(name, ticket);
      const fields = await waitInLine((callOptions) => call('lock acquire', input, callOptions), { timeout, giveUp });
      const lasts = fields.expires ? ` until ${localTime(fields.expires)}` : '';
      const text = (): string =>
        fields.outcome === 'queued'
          ? `Number ${fields.queue_position} in line for ${name}.\n${next(lockCommand('acquire', name, options))}`
          : `${name} is yours${lasts}.\n${next(lockCommand('release', name, options))}`;
      return { fields, text };
    },
  );

  action<{ owner?: string }>(
    subcommand('release <name>', 'give back an acquired lock, or the place in line for it').option(
      '--owner <name>',
      'whose',
    ),
    async ([name], { owner }) =>
      removal(await call('lock release', { name, owner }), `Released ${name}.`, `You had no ticket for ${name}.`),
  );

  action<{ limit?: number }>(
    subcommand('list', 'show each lock with its holders and its line').option(
      '--limit <n>',
      'places to show of each line (default: 100)',
      integer(1, 20_000),
    ),
    async (_args, { limit }) => {
      const fields = await call('lock list', { limit });
      return { fields, text: () => renderPools(fields.locks) };
    },
  );

  action<{ owner?: string }>(
    subcommand('cancel <name>', "give up an owner's places in line").option('--owner <name>', 'whose'),
    async ([name], { owner }) =>
      removal(
        await call('lock cancel', { name, owner }),
        `Left the line for ${name}.`,
        `That owner has no place in line for ${name}.`,
      ),
  );

  action<{ force?: boolean }>(
    subcommand('clear <name>', 'free a lock whose holder is gone').option('--force', 'end a live holder first'),
    async ([name], { force }) =>
      removal(await call('lock clear', { name, force }), `Cleared ${name}.`, `Nobody holds ${name}.`),
  );
}

import { type Command, Option } from 'commander';
import { call } from '../../client/call';
import { LaybyError } from '../../domain/errors';
import type { Input } from '../../operations';
import type { WaitReceipt } from '../../operations/waits';
import { PACKAGE_ROOT } from '../../system/paths';
import { action, withReceiptLimit } from '../action';
import { giveUp } from '../give-up';
import { renderMatches, renderWaits } from '../render/waits';
import { indent, table } from '../terminal';
import { waitFor } from '../waiting';

interface WaitOptions {
  all?: boolean;
  timeout?: string;
  since?: string;
  heartbeat?: boolean;
  allowShortTimeout?: string;
  owner?: string;
}

export function awaitConditions(input: Input<'wait'>): Promise<WaitReceipt> {
  const leave = (request: string): Promise<unknown> => giveUp('wait', { request });
  return waitFor((callOptions) => call('wait', input, callOptions), {
    timeout: input.timeout?.toString() ?? '24h',
    giveUp: leave,
  }).catch((error) => {
    if (!(error instanceof LaybyError) || error.details.code !== 'DAEMON_UNREACHABLE') throw error;
    const message = 'The deadline passed during an outage, so whether the wait matched is not known.';
    const recovery = 'run the same command again';
    throw new LaybyError('deadline', message, { ...error.details, code: 'WAIT_UNCONFIRMED', recovery });
  });
}

function conditionHelp(): string {
  // Required by path, which keeps the conditions' daemon-side code out of the CLI bundle.
  const { conditions } = require(
    `${PACKAGE_ROOT}/dist/engine/waits/conditions`,
  ) as typeof import('../../engine/waits/conditions');
  const rows = Object.values(conditions).map(({ usage, meaning }) => [usage, meaning]);
  return `\nConditions:\n${indent(table(rows))}\n\nExample:\n  layby wait event:type=deployed timer:duration=3h`;
}

export function register(program: Command): void {
  const wait = withReceiptLimit(program.command('wait'))
    .description('sleep until something happens; run again after a crash, it misses nothing')
    .usage('[options] <condition...> | list | cancel <id>')
    .argument('<condition...>', 'as listed below')
    .addOption(new Option('--any', 'wake at the first match (the default)').conflicts('all'))
    .option('--all', 'wake once every condition has matched')
    .option('--timeout <duration>', 'from 2h to 72h (default: 24h)')
    .option('--since <cursor>', 'see messages after this next_cursor; 0 is all that are kept')
    .option('--heartbeat', "keep the owner's stacks and locks alive meanwhile")
    .option('--allow-short-timeout <reason>', 'allow a timeout under 2h; the reason is recorded')
    .option('--owner <name>', 'whose wait it is (default: LAYBY_OWNER, else this worktree)')
    .addHelpText('after', conditionHelp);

  action<WaitOptions, [string[]]>(wait, async ([conditions], options) => {
    const { all, timeout, since, heartbeat, owner, allowShortTimeout: allow_short_timeout } = options;
    const fields = await awaitConditions({ conditions, all, timeout, since, heartbeat, owner, allow_short_timeout });
    return { fields, text: () => renderMatches(fields) };
  });

  action<WaitOptions>(
    wait.command('list').description('show the open waits').option('--owner <name>', "only this owner's"),
    async (_args, { owner }) => {
      const fields = await call('wait list', { owner });
      return { fields, text: () => (fields.total > 0 ? renderWaits(fields.waits) : 'Nothing is waited for.') };
    },
  );

  action(wait.command('cancel <id>').description('end a wait'), async ([id]) => {
    const fields = await call('wait cancel', { id });
    return { fields, text: () => `Cancelled the wait ${fields.wait_id}.` };
  });
}

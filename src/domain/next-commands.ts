// Suggested next commands. Each repeats the options of the original call, except how long to wait.
import { DEFAULT_SLOT, type Lease } from './lease/lease';
import { shellQuote } from './text';
import { formatDuration } from './time';
import type { Wait } from './wait/wait';

type Options = Record<string, string | number | boolean | undefined>;

function formatCommand(words: string[], options: Options): string {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined || value === false || value === '') return [];
    return value === true ? `--${name}` : [`--${name}`, String(value)];
  });
  return ['layby', ...words, ...flags, ...(words[1] === 'run' ? ['--', 'COMMAND'] : [])].map(shellQuote).join(' ');
}

const unlessDefault = <T>(defaultValue: T, value: T | undefined): T | undefined =>
  value === defaultValue ? undefined : value;

/** `owner` is set only if the caller gave one explicitly. */
interface LineOptions {
  owner?: string;
  priority?: string;
}

interface LockOptions extends LineOptions {
  units?: number;
  pid?: number;
}

export function lockCommand(verb: 'run' | 'acquire' | 'release', name: string, options: LockOptions = {}): string {
  const { owner, units, priority, pid } = options;
  const ticketOptions = {
    units: unlessDefault(1, units),
    priority: unlessDefault('normal', priority),
    pid: verb === 'acquire' && pid,
  };
  return formatCommand(['lock', verb, name], { ...(verb !== 'release' && ticketOptions), owner });
}

export interface StackOptions extends LineOptions {
  idle_ttl?: number;
  provision_timeout?: number;
  reap?: boolean;
}

type SlotAddress = Pick<Lease, 'stack' | 'slot' | 'placement'>;

export function stackCommand(
  verb: 'up' | 'run',
  { stack, slot, placement }: SlotAddress,
  options: StackOptions,
): string {
  const duration = (ms?: number): string | undefined => (ms === undefined ? undefined : formatDuration(ms));
  return formatCommand(['stack', verb, stack], {
    slot: unlessDefault(DEFAULT_SLOT, slot),
    host: placement,
    priority: unlessDefault('normal', options.priority),
    'idle-ttl': duration(options.idle_ttl),
    'provision-timeout': duration(options.provision_timeout),
    reap: verb === 'run' && options.reap,
    owner: options.owner,
  });
}

/** The command that requests a lease's slot again, from its worktree. */
export const stackUpCommand = (lease: SlotAddress & Pick<Lease, 'owner' | 'worktree'>): string =>
  stackCommand('up', lease, { owner: unlessDefault(lease.worktree, lease.owner) });

/** `defaultOwner` is the owner that applies without `--owner`. */
export const waitCommand = ({ conditions, all, heartbeat, owner }: Wait, since: string, defaultOwner: string): string =>
  formatCommand(['wait', ...conditions.map(({ text }) => text)], {
    all,
    heartbeat,
    owner: unlessDefault(defaultOwner, owner),
    since,
  });

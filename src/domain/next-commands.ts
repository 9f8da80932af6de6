// A suggested command asks for the same thing as the call that it follows. Only how long to wait is left to its reader.
import { DEFAULT_SLOT, type Lease } from './lease/lease';
import { shellQuote } from './text';
import { formatDuration } from './time';
import type { Wait } from './wait/wait';

type Options = Record<string, string | number | boolean | undefined>;

function typed(words: string[], options: Options): string {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined || value === false || value === '') return [];
    return value === true ? `--${name}` : [`--${name}`, String(value)];
  });
  return ['layby', ...words, ...flags, ...(words[1] === 'run' ? ['--', 'COMMAND'] : [])].map(shellQuote).join(' ');
}

const unless = <T>(usual: T, value: T | undefined): T | undefined => (value === usual ? undefined : value);

/** `owner` is the one that was stated, if any was. */
interface LineOptions {
  owner?: string;
  priority?: string;
}

interface LockOptions extends LineOptions {
  units?: number;
  pid?: number;
}

export function lockCommand(verb: 'run' | 'acquire' | 'release', name: string, asked: LockOptions = {}): string {
  const { owner, units, priority, pid } = asked;
  const terms = { units: unless(1, units), priority: unless('normal', priority), pid: verb === 'acquire' && pid };
  return typed(['lock', verb, name], { ...(verb !== 'release' && terms), owner });
}

export interface StackOptions extends LineOptions {
  idle_ttl?: number;
  provision_timeout?: number;
  reap?: boolean;
}

type SlotAddress = Pick<Lease, 'stack' | 'slot' | 'placement'>;

export function stackCommand(verb: 'up' | 'run', { stack, slot, placement }: SlotAddress, asked: StackOptions): string {
  const span = (ms?: number): string | undefined => (ms === undefined ? undefined : formatDuration(ms));
  return typed(['stack', verb, stack], {
    slot: unless(DEFAULT_SLOT, slot),
    host: placement,
    priority: unless('normal', asked.priority),
    'idle-ttl': span(asked.idle_ttl),
    'provision-timeout': span(asked.provision_timeout),
    reap: verb === 'run' && asked.reap,
    owner: asked.owner,
  });
}

/** Asks for a lease's slot again, from its worktree. */
export const stackUpCommand = (lease: SlotAddress & Pick<Lease, 'owner' | 'worktree'>): string =>
  stackCommand('up', lease, { owner: unless(lease.worktree, lease.owner) });

/** `usualOwner` is whom the reader counts as without saying. */
export const waitCommand = ({ conditions, all, heartbeat, owner }: Wait, since: string, usualOwner: string): string =>
  typed(['wait', ...conditions.map(({ text }) => text)], { all, heartbeat, owner: unless(usualOwner, owner), since });

import { statSync } from 'node:fs';
import { unlessInaccessible } from '../../system/files';
import type { Rule } from './rules';
import type { StandIn } from './stand-ins';

/**
 * The arguments of `bwrap`. It unshares only the mounts: the network is the machine's, a helper may outlive the
 * command, and its processes keep their group and their pids, by which layby ends them.
 */
export function bubblewrapArgs(rules: Rule[], standIns: StandIn[]): string[] {
  const hiddenFolders: string[] = [];
  const mounts = rules.flatMap(({ path, access }) => {
    const stats = unlessInaccessible(() => statSync(path));
    if (!stats) return [];
    if (access !== 'none') return [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
    if (!stats.isDirectory()) return ['--ro-bind', '/dev/null', path];
    hiddenFolders.push(path);
    return ['--tmpfs', path];
  });
  return [
    ...['--ro-bind', '/', '/', '--dev-bind', '/dev', '/dev', '--bind', '/proc', '/proc'],
    ...mounts,
    ...standIns.flatMap(({ path, copy }) => ['--bind', copy, path]),
    // Last, since a mount inside one needs its folder made first.
    ...hiddenFolders.flatMap((path) => ['--remount-ro', path]),
  ];
}

// The command line of a background daemon.

import { join } from 'node:path';
import { PACKAGE_ROOT } from '../system/paths';
import { NODE_FLAGS } from './tuning';

// Node aborts (134) when it runs out of memory, and often when the SDK's watchdog stops workflow code after a sleep.
// No command may come for days, so a shell starts it again, unless it has crashed five times within a minute each.
// A daemon that was killed is shown as killed, not as one that failed to start.
const RESTART_AFTER_CRASH = `crashes=0
while began=$(command -p date +%s); "$@"; code=$?; [ $code = 134 ] || [ $code = 139 ]; do
  [ $(($(command -p date +%s) - began)) -lt 60 ] || crashes=0
  crashes=$((crashes + 1)); [ $crashes -lt 5 ] && [ ! -e "$0" ] || exit 1
  echo "the daemon has crashed, and is started again" >&2
done
[ $code -le 128 ] || kill -9 $$; exit $code`;

/** Arguments for `/bin/sh`. With `afterInput`, the daemon starts once standard input has closed, unless it was stopped. */
export function daemonShellArgs(home: string, args: string[] = [], afterInput = false): string[] {
  const script = `${afterInput ? 'cat; sleep 1; [ ! -e "$0" ] || exit\n' : ''}${RESTART_AFTER_CRASH}`;
  return [
    '-c',
    script,
    join(home, 'stopped'),
    process.execPath,
    ...NODE_FLAGS,
    join(PACKAGE_ROOT, 'dist/daemon.js'),
    ...args,
  ];
}

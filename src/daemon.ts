// The daemon as a command starts it: in the background, with its log as standard error.

import { spawn } from 'node:child_process';
import { daemonShellArgs } from './daemon/launch';
import { runDaemon } from './daemon/run';
import { EXIT, toFailure } from './domain/errors';
import { writeJson } from './system/files';
import { log } from './system/log';
import { inHome } from './system/paths';

const MAX_QUICK_FAILURES = 5;

/** Arranges for a new daemon to start after this one exits, since no command may start one for days. */
function leaveSuccessor(failures = 0): void {
  spawn('/bin/sh', daemonShellArgs(inHome(), [String(failures)], true), {
    detached: true,
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

runDaemon({ socket: true, loadSites: () => import('./dashboard/index'), leaveSuccessor }).catch((error) => {
  const failure = toFailure(error);
  // Of several daemons started at once, all but one end here.
  if (failure.code === 'ALREADY_RUNNING') process.exit(0);
  log('the daemon cannot go on', error);
  try {
    const failures = process.uptime() > 60 ? 1 : Number(process.argv[2] ?? 0) + 1;
    if (failure.code === 'WORKER_FAILED' && failures < MAX_QUICK_FAILURES) leaveSuccessor(failures);
    writeJson(inHome('failure.json'), failure);
  } finally {
    process.exit(EXIT[failure.kind]);
  }
});

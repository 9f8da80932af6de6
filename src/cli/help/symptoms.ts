import type { SymptomName } from '../../domain/symptoms';

export interface Symptom {
  summary: string;
  advice: string;
}

export const SYMPTOMS: Record<SymptomName, Symptom> = {
  'no-record': {
    summary: 'a run has no record, or was lost',
    advice: `A run gets its record before it starts. One that was refused a record never started.

  layby run list                   look for it by its command and time
  layby status                     check the home: each LAYBY_HOME has records of its own

If it is listed, wait for it: layby wait test-run:id=RUN_ID
A run that is "lost" went without an exit status. It has not passed; read its log before you run it again.
A command that was started without layby has no record, and may still be running. Look for its process before you start it again.`,
  },
  'stuck-run': {
    summary: 'a run looks stuck, or its turn does not come',
    advice: `It may be in line for a lock or a stack, or just quiet. A second copy would queue behind it, or collide with it.

  layby run show RUN_ID            its state, and the end of its log
  layby lock list                  who holds what it waits for
  layby wait test-run:id=RUN_ID    sleep until it ends

A place in line outlives a timeout: the same command takes it up again.
If the run has truly hung, end it with "layby run cancel RUN_ID" before you start another.`,
  },
  'lost-lease': {
    summary: 'a stack went away while in use',
    advice: `The lease was cancelled, expired or failed its health check. Its ports may be another stack's by now, so stop using them.

  layby stack status LEASE_ID      why it ended
  layby stack up                   a new lease, with new connection details

Let a command that was using the old stack end first. Its result says nothing about your code.
To keep a stack through a long wait, add --heartbeat to "layby wait", or use "layby stack run".`,
  },
  'failed-teardown': {
    summary: 'a stack could not be proven gone',
    advice: `Its units and ports stay taken, so that no new stack meets what is left of it.

  layby stack status LEASE_ID      what is left
  layby stack done LEASE_ID --reap try again, once the cause is fixed (often, Docker is not running)`,
  },
  'stale-host': {
    summary: 'a host has stopped reporting',
    advice: `That machine is asleep, offline or stopped. Its work may still be running, so do not start the same work elsewhere.

  layby host list                  when each host was last heard from
  layby start                      on that machine; its tasks, leases and waits carry on
  layby doctor                     on that machine, if it does not start
  layby host forget NAME           only if it is gone for good; this cancels its tasks and leases`,
  },
  'no-daemon': {
    summary: 'the daemon or Temporal does not answer',
    advice: `Agents and runs go on without the daemon, and places and waits are stored. Do not start any of them again.
If the receipt says may_still_apply, run its \`check\` before you repeat the command.

  layby doctor                     find the cause
  layby logs                       the daemon's last words
  layby start                      carry on; if it is frozen, "layby stop" first`,
  },
};

// Ends this host's commands before their fleet-wide locks can run out. It is a process of its own because a host also
// falls silent when its daemon is stopped, killed or frozen, and `lock run` may have been killed too.
import { setTimeout as sleep } from 'node:timers/promises';
import { cutOffTickets, cutoff, type FleetCommand, fleetCommands } from './home/fleet-locks';
import { log } from './system/log';
import { among, findProcesses } from './system/processes/family';
import { isAlive } from './system/processes/identity';
import { marked, signalProcess } from './system/processes/marks';

const TICK_MS = 100;
/** A reconnected host may be granted a lock just before its first heartbeat is acknowledged. */
const FIRST_HEARTBEAT_MS = 5000;

async function endCommand(ticket: string, { pool, process: command }: FleetCommand, killAt: number): Promise<void> {
  log(`ending process ${command.pid}: this host is cut off, and its lock ${pool} is about to run out`);
  let targets = findProcesses(marked(ticket), among([command]));
  for (const target of targets) signalProcess(target, 'SIGTERM');
  while (targets.length > 0) {
    while (targets.some(isAlive) && Date.now() < killAt) await sleep(TICK_MS);
    targets = findProcesses(marked(ticket), among(targets));
    if (Date.now() >= killAt) for (const target of targets) signalProcess(target, 'SIGKILL');
    await sleep(TICK_MS);
  }
}

async function guard(): Promise<void> {
  const ended = new Set<string>();
  // The daemon keeps stdin open for as long as it may add commands.
  process.stdin.resume();
  for (; ; await sleep(TICK_MS)) {
    const stdinClosed = process.stdin.readableEnded;
    const running = (fleetCommands.read() ?? []).filter(
      ([ticket, { process }]) => !ended.has(ticket) && isAlive(process),
    );
    if (stdinClosed && running.length === 0) return;
    const [limits, now] = [cutoff.read(), Date.now()];
    if (!limits || now < limits.endAt) continue;
    const due = running.filter(([, { since = 0 }]) => since < limits.endAt || now >= since + FIRST_HEARTBEAT_MS);
    if (due.length === 0) continue;
    for (const [ticket] of due) ended.add(ticket);
    try {
      cutOffTickets.write([...ended]);
    } catch (error) {
      log('could not note why commands are ended', error);
    }
    for (const [ticket, command] of due) void endCommand(ticket, command, limits.killAt);
  }
}

void guard();

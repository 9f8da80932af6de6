import type { PoolCommand, Ticket, TicketRequest } from '../../domain/pool/ticket';
import { isFinished } from '../../domain/task/task';
import { wasTerminated } from '../../domain/terminated';
import { LONG_WAIT_MS } from '../../domain/time';
import { log } from '../../system/log';
import { isAlive } from '../../system/processes/identity';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { every, whileNeeded } from '../reactor';

const HOLDERS_EVERY_MS = 250;
// A waiter's death is normally seen at once, as its socket closes; this finds the rest.
const WAITERS_EVERY_MS = 10_000;

/** The lock tickets whose waiter has certainly not been told of a grant, and whether each waiter is connected. */
export const unacknowledgedGrants = new Map<string, { pool: string; ticket: TicketRequest; connected: boolean }>();

/** The pool may have granted the ticket by the time this command arrives. */
const holdCommand = ({ id, holdMs }: TicketRequest): PoolCommand => ({
  do: 'hold',
  id,
  forMs: holdMs ?? LONG_WAIT_MS,
  evenIfGranted: unacknowledgedGrants.has(id) || undefined,
});

/** Holds the place of a waiter that has died, even if it died just as its turn came. */
function holdIfAbandoned(ticket: Ticket): PoolCommand | undefined {
  const { id, kind, standing, waiter, process } = ticket;
  const granted = standing.state === 'granted';
  if (!waiter || standing.state === 'held' || (granted && !unacknowledgedGrants.has(id))) return undefined;
  // A command that has not been released to run dies with its waiter, and its death may be seen first.
  return !isAlive(waiter) || (granted && kind === 'run' && process && !isAlive(process))
    ? holdCommand(ticket)
    : undefined;
}

/** The holds to apply before an owner's new request. Its previous ticket may not have reached the pool yet. */
export const holdsFor = (pool: string, owner: string): PoolCommand[] =>
  [...unacknowledgedGrants.values()].flatMap(({ ticket, ...call }) =>
    !call.connected && call.pool === pool && ticket.owner === owner && ticket.waiter && !isAlive(ticket.waiter)
      ? holdCommand(ticket)
      : [],
  );

/** The command to apply if the ticket's workflow, process, waiter or task has ended. */
function cleanupCommandFor({ view, host }: Engine, ticket: Ticket): PoolCommand | undefined {
  const { id, standing } = ticket;
  if (ticket.host !== host) return undefined;
  const workflowEntry = ticket.workflow ? view.byWorkflowId(ticket.workflow) : undefined;
  // A terminated workflow keeps its units until it is cleaned up, since its processes may still run.
  if (workflowEntry?.open === false && !wasTerminated(workflowEntry))
    return { do: 'leave', id, why: 'its workflow ended' };
  const hold = holdIfAbandoned(ticket);
  if (hold && standing.state === 'granted') return hold;
  // A command that still runs keeps its lock, whatever became of its task.
  if (standing.state === 'granted' && ticket.process) {
    return isAlive(ticket.process) ? undefined : { do: 'leave', id, why: 'its process ended' };
  }
  const task = ticket.task && ticket.kind !== 'lease' ? view.get('task', ticket.task) : undefined;
  if (task && isFinished(task)) return { do: 'leave', id, why: 'its task ended' };
  return hold;
}

/** Frees grants whose process or task has ended, and holds places whose waiter has died. */
export const releaseDeadTickets: Reactor = (engine) => {
  const busy = new Set<string>();

  function checkPools(includeWaiters: boolean): void {
    for (const id of engine.pools.ids()) {
      if (busy.has(id)) continue;
      const line = engine.pools.line(id);
      const cleanupCommands = (tickets: Ticket[]): PoolCommand[] =>
        tickets.flatMap((ticket) => cleanupCommandFor(engine, ticket) ?? []);
      const holderCommands = cleanupCommands([...line.holders.values()]);
      // Holds go first, so that the freed units are not granted to dead waiters.
      const commands = [
        ...(includeWaiters || holderCommands.length > 0 ? cleanupCommands(line.places) : []),
        ...holderCommands,
      ];
      if (commands.length === 0) continue;
      busy.add(id);
      void engine.pools
        .apply(id, ...commands)
        .catch((error) => log(`could not update the pool ${id}`, error))
        .finally(() => busy.delete(id));
    }
  }

  function forgetSettled(): void {
    for (const [id, call] of unacknowledgedGrants) {
      if (call.connected) continue;
      void engine.pools.settled(call.pool).then(() => {
        const state = engine.pools.line(call.pool).get(id)?.standing.state ?? 'held';
        if (state === 'held' && unacknowledgedGrants.get(id) === call) unacknowledgedGrants.delete(id);
      });
    }
  }

  for (const pool of engine.pools.ids()) {
    for (const ticket of engine.pools.line(pool).places) {
      if (ticket.host === engine.host && (ticket.kind === 'run' || ticket.kind === 'acquire'))
        unacknowledgedGrants.set(ticket.id, { pool, ticket, connected: false });
    }
  }
  checkPools(true);
  every(engine, WAITERS_EVERY_MS, () => checkPools(true));
  whileNeeded(engine, 'pool', 1000, () => {
    forgetSettled();
    return unacknowledgedGrants.size > 0;
  });
  whileNeeded(engine, 'pool', HOLDERS_EVERY_MS, () => {
    checkPools(false);
    return engine.pools.ids().some((id) => engine.pools.line(id).holders.size > 0);
  });
  engine.view.on('task', ({ id }) => {
    if (engine.view.entry('task', id)?.open === false) checkPools(true);
  });
};

// The one rule for who is next, shared by locks, stack units and agent slots.
import type { Line } from './line';
import type { PoolChange, PoolCommand, PoolSettings, Ticket, TicketRequest, TicketStanding } from './ticket';

export const MAX_PLACES = 20_000;
/** Keeps a pool's state inside Temporal's 2 MB for a payload. */
export const MAX_BYTES = 1_800_000;

export const QUEUE_FULL = 'the queue is full';
export const HOLD_ENDED = 'its hold ended';
const EXPIRED = 'it was not renewed in time';
export const HOST_LOST = 'its host was silent for too long';

type RecordChange = (change: PoolChange) => void;

/** Applies commands to the line, expires tickets, grants what fits, and returns the changes made. */
export function advance(line: Line, commands: PoolCommand[], now: number): PoolChange[] {
  const changes: PoolChange[] = [];
  const record: RecordChange = (change) => {
    line.apply(change);
    changes.push(change);
  };
  for (const ticket of line.places.filter((place) => ticketExpiry(place) <= now))
    record({ gone: ticket.id, why: HOLD_ENDED });
  for (const command of commands) {
    applyCommand(line, command, now, record);
    // A newcomer gets a free unit before the next command of its batch can overtake it.
    if (command.do === 'join' && line.places.length === 1) grant(line, now, record);
  }
  for (const ticket of [...line.holders.values()])
    if (ticketExpiry(ticket) <= now) record({ gone: ticket.id, why: EXPIRED });
  grant(line, now, record);
  return changes;
}

const LEVELS: Record<Ticket['priority'], number> = { spare: -2, low: -1, normal: 0, high: 1 };

/** Priority is a fixed head start: after waiting `ageingMs`, a ticket is ahead of any newcomer one level up. */
export const rankOf = (since: number, priority: Ticket['priority'], { ageingMs }: PoolSettings): number =>
  since - LEVELS[priority] * ageingMs;

/** When a ticket's hold or grant expires. */
export function ticketExpiry({ standing }: Ticket): number {
  if (standing.state === 'held') return standing.until;
  return (standing.state === 'granted' ? standing.expires : undefined) ?? Number.POSITIVE_INFINITY;
}

function applyCommand(line: Line, command: PoolCommand, now: number, record: RecordChange): void {
  const ticket = line.get(command.do === 'join' ? command.ticket.id : command.id);
  if (!ticket) {
    if (command.do === 'join') join(line, command.ticket, command.takeUp ?? false, now, record);
    // Record the removal, so that a join that arrives after its own cancellation is ignored.
    else if (command.do === 'leave' && !line.whyGone(command.id)) record({ gone: command.id, why: command.why });
    return;
  }
  const setStanding = (standing: TicketStanding): void => record({ put: { ...ticket, standing } });
  switch (command.do) {
    case 'join':
    case 'resume':
      if (command.do === 'join' && ticket.kind === 'agent' && ticket.priority !== command.ticket.priority) {
        const { priority } = command.ticket;
        record({ put: { ...ticket, priority, rank: rankOf(ticket.since, priority, line.settings) } });
      }
      if (ticket.standing.state === 'held') setStanding({ state: 'waiting' });
      break;
    case 'hold':
      if (ticket.standing.state === 'waiting' || (ticket.standing.state === 'granted' && command.evenIfGranted))
        setStanding({ state: 'held', until: now + command.forMs });
      break;
    case 'amend': {
      const amended = { ...ticket, ...command.set };
      for (const key of command.unset ?? []) delete amended[key];
      record({ put: renewed(amended, now) });
      break;
    }
    case 'leave':
      record({ gone: ticket.id, why: command.why });
  }
}

function join(line: Line, request: TicketRequest, takeUp: boolean, now: number, record: RecordChange): void {
  // A late retry must not restore a removed ticket. A workflow reuses its ticket's id and is never late.
  if (line.whyGone(request.id) && !request.workflow) return;
  const left = takeUp ? placeLeftBy(line, request) : undefined;
  if (left) {
    const { since, rank, serial, priority } = left;
    const keepsGrant = left.standing.state === 'granted' && request.units <= left.units;
    const standing: TicketStanding = keepsGrant ? left.standing : { state: 'waiting' };
    record({ gone: left.id, why: 'its owner took it up again' });
    record({ put: renewed({ ...request, since, rank, serial, priority, standing }, now) });
  } else if (line.places.length >= MAX_PLACES || line.bytes >= MAX_BYTES) {
    record({ gone: request.id, why: QUEUE_FULL });
  } else {
    const since = request.since ?? now;
    const rank = rankOf(since, request.priority, line.settings);
    record({ put: { ...request, since, rank, serial: line.serial + 1, standing: { state: 'waiting' } } });
  }
}

/** The oldest lock ticket that this owner left behind; one already granted comes first. */
function placeLeftBy(line: Line, { owner, host }: TicketRequest): Ticket | undefined {
  const isLeft = (ticket: Ticket): boolean =>
    ticket.owner === owner &&
    ticket.host === host &&
    (ticket.kind === 'run' || ticket.kind === 'acquire') &&
    (ticket.standing.state === 'held' || ticket.unattended === true);
  return [...line.holders.values()].find(isLeft) ?? line.places.filter(isLeft).sort((a, b) => a.serial - b.serial)[0];
}

function renewed(ticket: Ticket, now: number): Ticket {
  if (ticket.standing.state !== 'granted') return ticket;
  const { at, lane } = ticket.standing;
  const hasMaxAge = ticket.maxAgeMs !== undefined && !ticket.process;
  return {
    ...ticket,
    standing: { state: 'granted', at, lane, ...(hasMaxAge && { expires: now + (ticket.maxAgeMs ?? 0) }) },
  };
}

const isPassedOver = ({ silent, draining, paused }: PoolSettings, { host, kind, underWay }: Ticket): boolean =>
  Boolean(
    (paused && kind === 'agent' && !underWay) ||
      silent?.includes(host) ||
      (draining?.includes(host) && (kind === 'lease' || kind === 'agent')),
  );

function grant(line: Line, now: number, record: RecordChange): void {
  let free = line.settings.capacity - line.used;
  if (free <= 0 || line.places.length === 0) return;
  const taken = new Set(
    [...line.holders.values()].map(({ standing }) => standing.state === 'granted' && standing.lane),
  );
  const next: Ticket[] = [];
  let lowest = 1;
  for (const ticket of line.places) {
    if (free <= 0) break;
    if (!isGrantable(ticket, line.settings) || (ticket.lane !== undefined && taken.has(ticket.lane))) continue;
    // Stop at the first ticket that does not fit, so that small requests cannot starve a large one.
    if (ticket.units > free) break;
    free -= ticket.units;
    while (taken.has(lowest)) lowest++;
    const { lane = lowest } = ticket;
    taken.add(lane);
    next.push({ ...ticket, standing: { state: 'granted', at: now, lane } });
  }
  for (const ticket of next) record({ put: renewed(ticket, now) });
}

// A request that a shrunken pool can never meet must not block the rest.
export const isGrantable = (ticket: Ticket, settings: PoolSettings): boolean =>
  ticket.standing.state === 'waiting' && ticket.units <= settings.capacity && !isPassedOver(settings, ticket);

/** The units that a newcomer would be granted at once. */
export function freeUnits(line: Line): number {
  const { capacity } = line.settings;
  const blocked = line.places.some((ticket) => isGrantable(ticket, line.settings) && ticket.lane === undefined);
  return blocked ? 0 : Math.max(0, capacity - line.used);
}

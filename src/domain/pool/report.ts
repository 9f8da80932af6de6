// Pools and places as receipts and lists show them.

import { HOUR, iso } from '../time';
import type { Line } from './line';
import type { Ticket } from './ticket';

const LONG_HOLD_MS = 24 * HOUR;

interface TicketSummary {
  ticket: string;
  kind: Ticket['kind'];
  owner: string;
  host: string;
  units: number;
  purpose?: string;
  task?: string;
}

export interface HolderReport extends TicketSummary {
  since: string;
  lane: number;
  pid?: number;
  expires?: string;
  /** Why the holder seems to be gone. */
  stale?: string;
  /** Set once it has held for over a day. */
  flagged?: string;
}

export interface PlaceReport extends TicketSummary {
  since: string;
  position: number;
  priority: Ticket['priority'];
  held: boolean;
  held_until?: string;
}

export interface PoolReport {
  name: string;
  scope: string;
  capacity: number;
  used: number;
  holders: HolderReport[];
  /** The head of the line; `queue_length` counts all of it. */
  queue: PlaceReport[];
  queue_length: number;
}

export interface UnitLedger {
  pool: string;
  capacity: number;
  used: number;
  holders: HolderReport[];
}

/** The queue fields of a lock's or a lease's receipt. */
export interface QueueFields {
  queue_position?: number;
  queue_hold?: { held: boolean; until?: string; queue_position?: number };
  unit_ledger: UnitLedger;
}

const ticketSummary = ({ id, kind, owner, host, units, purpose, task }: Ticket): TicketSummary => ({
  ticket: id,
  kind,
  owner,
  host,
  units,
  purpose,
  task,
});

export function holdersOf(line: Line, now: number, staleness?: (ticket: Ticket) => string | undefined): HolderReport[] {
  return [...line.holders.values()].flatMap((ticket) => {
    if (ticket.standing.state !== 'granted') return [];
    const { at, lane, expires } = ticket.standing;
    return {
      ...ticketSummary(ticket),
      since: iso(at),
      lane,
      pid: ticket.process?.pid,
      expires: expires === undefined ? undefined : iso(expires),
      stale: staleness?.(ticket),
      flagged: now - at > LONG_HOLD_MS ? 'held for over 24 h' : undefined,
    };
  });
}

export const placesOf = (line: Line, limit: number): PlaceReport[] =>
  line.places.slice(0, limit).map((ticket, index) => ({
    ...ticketSummary(ticket),
    since: iso(ticket.since),
    position: index + 1,
    priority: ticket.priority,
    held: ticket.standing.state === 'held',
    held_until: ticket.standing.state === 'held' ? iso(ticket.standing.until) : undefined,
  }));

export function queueFieldsOf(pool: string, line: Line, ticketId: string, now: number): QueueFields {
  const standing = line.get(ticketId)?.standing;
  const queue_position = line.position(ticketId);
  return {
    queue_position,
    queue_hold: standing?.state === 'held' ? { held: true, until: iso(standing.until), queue_position } : undefined,
    unit_ledger: { pool, capacity: line.settings.capacity, used: line.used, holders: holdersOf(line, now) },
  };
}

import type { PoolChange, PoolSettings, PoolSnapshot, Ticket } from './ticket';

const KEPT_REMOVALS = 500;

// The compressed size of a ticket's fixed fields.
const TICKET_BYTES = 60;
const utf8 = new TextEncoder();

const ticketBytes = ({ owner, purpose = '', within = [] }: Ticket): number =>
  // The last `within` entry is the owner or the task, which is already counted.
  TICKET_BYTES + utf8.encode(owner + purpose + within.slice(0, -1).join('')).length;

/** The tickets of one pool, in order. It changes only through `apply`, so a copy fed the same changes stays equal. */
export class Line {
  settings: PoolSettings;
  serial: number;
  /** Waiting and held tickets, first in line first. */
  readonly places: Ticket[] = [];
  readonly holders = new Map<string, Ticket>();
  /** An upper bound on the size of its tickets in a payload. */
  bytes = 0;
  private readonly tickets = new Map<string, Ticket>();
  private readonly gone: Map<string, string>;

  constructor({ settings, serial, tickets, gone }: PoolSnapshot) {
    this.settings = settings;
    this.serial = serial;
    this.gone = new Map(gone);
    for (const ticket of tickets) this.apply({ put: ticket });
  }

  static empty(settings: PoolSettings): Line {
    return new Line({ settings, serial: 0, tickets: [], gone: [] });
  }

  snapshot(): PoolSnapshot {
    return { settings: this.settings, serial: this.serial, tickets: this.all(), gone: [...this.gone] };
  }

  all(): Ticket[] {
    return [...this.holders.values(), ...this.places];
  }

  get(id: string): Ticket | undefined {
    return this.tickets.get(id);
  }

  whyGone(id: string): string | undefined {
    return this.gone.get(id);
  }

  /** From 1, held places included; undefined for a ticket that is not in line. */
  position(id: string): number | undefined {
    const ticket = this.tickets.get(id);
    return ticket && ticket.standing.state !== 'granted' ? this.indexOf(ticket) + 1 : undefined;
  }

  get used(): number {
    let units = 0;
    for (const holder of this.holders.values()) units += holder.units;
    return units;
  }

  apply(change: PoolChange): void {
    const id = 'put' in change ? change.put.id : change.gone;
    const old = this.tickets.get(id);
    if (old) {
      this.bytes -= ticketBytes(old);
      this.tickets.delete(id);
      if (!this.holders.delete(id)) this.places.splice(this.indexOf(old), 1);
    }
    this.gone.delete(id);
    if ('put' in change) this.insert(change.put);
    else this.gone.set(id, change.why);
    if (this.gone.size > KEPT_REMOVALS) this.gone.delete(this.gone.keys().next().value as string);
  }

  private insert(ticket: Ticket): void {
    this.bytes += ticketBytes(ticket);
    this.serial = Math.max(this.serial, ticket.serial);
    this.tickets.set(ticket.id, ticket);
    if (ticket.standing.state === 'granted') this.holders.set(ticket.id, ticket);
    else this.places.splice(this.indexOf(ticket), 0, ticket);
  }

  private indexOf({ rank, serial }: Ticket): number {
    let [low, high] = [0, this.places.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = this.places[middle] as Ticket;
      if ((other.rank - rank || other.serial - serial) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

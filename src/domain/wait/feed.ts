// The one stream of events and chat messages, in order, and how much of it is kept.
import { DAY } from '../time';

/** The largest message, question, answer or event's data: one fits a receipt of the default size. */
export const MESSAGE_BYTES = 8192;
/** `size` keeps the whole feed inside one Temporal payload. */
export const FEED_RETENTION = { ms: 7 * DAY, entries: 5000, size: 1_500_000 } as const;

export const FEED_ID = 'main';
export const APPEND_UPDATE = 'append';
export const AFTER_QUERY = 'after';

export type Posting = {
  /** Derived from the request id, so that a retry adds nothing. */
  id: string;
  at: string;
  by: string;
} & ({ type: string; subject?: string; data?: unknown } | { channel: string; text: string });

export type FeedEntry = Posting & { seq: number };

/** A feed's record: `seq` is its newest entry, and `dropped` the newest that it no longer keeps. */
export interface FeedHead {
  seq: number;
  dropped: number;
}

/** Entries that run up to `seq` with no gap. */
export interface FeedPage extends FeedHead {
  entries: FeedEntry[];
}

export const emptyFeed = (): FeedPage => ({ seq: 0, dropped: 0, entries: [] });

export const entriesAfter = ({ seq, entries }: FeedPage, after: number): FeedEntry[] =>
  after >= seq ? [] : entries.slice(after - seq);

const sizeOf = (entry: FeedEntry): number => new TextEncoder().encode(JSON.stringify(entry)).length;

export class FeedLog {
  private readonly seqs = new Map<string, number>();
  private size = 0;

  constructor(readonly page: FeedPage) {
    for (const entry of page.entries) this.track(entry);
  }

  /** Returns the posting's sequence number; for a duplicate, the existing one. */
  append(posting: Posting): number {
    const known = this.seqs.get(posting.id);
    if (known !== undefined) return known;
    const entry = { ...posting, seq: ++this.page.seq };
    this.page.entries.push(entry);
    this.track(entry);
    return entry.seq;
  }

  trim(now: number): void {
    const { entries } = this.page;
    for (let oldest = entries[0]; oldest; oldest = entries[0]) {
      const over = entries.length > FEED_RETENTION.entries || this.size > FEED_RETENTION.size;
      if (!over && Date.parse(oldest.at) > now - FEED_RETENTION.ms) return;
      entries.shift();
      this.seqs.delete(oldest.id);
      this.size -= sizeOf(oldest);
      this.page.dropped = oldest.seq;
    }
  }

  private track(entry: FeedEntry): void {
    this.seqs.set(entry.id, entry.seq);
    this.size += sizeOf(entry);
  }
}

export interface Appended extends FeedHead {
  /** The feed's newest entry before this update. */
  from: number;
  /** The sequence number of each posting. */
  seqs: number[];
}

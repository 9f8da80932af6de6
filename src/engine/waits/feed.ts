import { workflowIdOf } from '../../domain/records';
import { setFields } from '../../domain/set-fields';
import type { Appended } from '../../domain/wait/feed';
import {
  AFTER_QUERY,
  APPEND_UPDATE,
  emptyFeed,
  entriesAfter,
  FEED_ID,
  type FeedEntry,
  type FeedPage,
  type Posting,
} from '../../domain/wait/feed';
import { Batcher } from '../../system/batcher';
import type { WorkflowClient } from '../temporal/workflow-client';
import type { View } from '../view/view';

export const FEED_TOPIC = workflowIdOf('feed', FEED_ID);

// Far less than the feed keeps, so that every entry is seen by the open waits before it can be dropped.
const LARGEST_BATCH = 50;

/** This daemon's copy of the feed, and the only way to add to it. It holds nothing that Temporal has not stored. */
export class Feed {
  readonly page: FeedPage = emptyFeed();
  private readonly outbox = new Batcher<Posting, number[]>(LARGEST_BATCH, (postings) => this.send(postings));

  constructor(
    private readonly workflows: WorkflowClient,
    private readonly view: View,
    private readonly taskQueue: string,
  ) {}

  /** Returns the posting's sequence number once it is stored. */
  async append(posting: Posting): Promise<number> {
    const { answer, offset } = await this.outbox.add([posting]);
    return answer[offset] as number;
  }

  after(seq: number): FeedEntry[] {
    return entriesAfter(this.page, seq);
  }

  get behind(): boolean {
    return this.page.seq < (this.view.get('feed', FEED_ID)?.seq ?? 0);
  }

  /** Fetches the missing entries if the feed's record is ahead of the copy. */
  async catchUp(): Promise<void> {
    if (this.behind) await this.outbox.settled();
    if (this.behind) await this.fetch();
  }

  private async fetch(): Promise<void> {
    this.mergePage(await this.workflows.query<FeedPage>(FEED_TOPIC, AFTER_QUERY, this.page.seq));
  }

  private async send(postings: Posting[]): Promise<number[]> {
    const start = { input: emptyFeed, taskQueue: this.taskQueue };
    const { from, seqs, ...head } = await this.workflows.update<Appended>(
      'feed',
      FEED_ID,
      APPEND_UPDATE,
      postings,
      start,
    );
    const numbered = new Map(seqs.map((seq, index) => [seq, { ...(postings[index] as Posting), seq }]));
    if (from > this.page.seq) await this.fetch();
    else this.mergePage({ ...head, entries: [...numbered.values()].filter(({ seq }) => seq > from) });
    return seqs;
  }

  private mergePage(update: FeedPage): void {
    const { page } = this;
    if (update.seq <= page.seq) return;
    page.entries = [...page.entries, ...entriesAfter(update, page.seq)].filter(({ seq }) => seq > update.dropped);
    setFields(page, { seq: update.seq, dropped: update.dropped });
    this.view.announce({ kind: 'feed', id: FEED_ID });
  }
}

import { condition, defineQuery, defineUpdate, setHandler } from '@temporalio/workflow';
import type { Appended } from '../domain/wait/feed';
import {
  AFTER_QUERY,
  APPEND_UPDATE,
  entriesAfter,
  type FeedHead,
  FeedLog,
  type FeedPage,
  type Posting,
} from '../domain/wait/feed';
import { Publisher } from './common/publisher';
import { historyIsLong } from './common/signals';

/** Events and chat messages, numbered in the order of their arrival. */
export async function feedWorkflow(page: FeedPage | undefined): Promise<void> {
  if (!page) return;
  const log = new FeedLog(page);
  const head = (): FeedHead => ({ seq: page.seq, dropped: page.dropped });
  const publisher = new Publisher(head, () => ({ summary: `${page.entries.length} kept`, status: 'open' }));

  setHandler(
    defineUpdate<Appended, [Posting[]]>(APPEND_UPDATE),
    (postings) => {
      const from = page.seq;
      const seqs = postings.map((posting) => log.append(posting));
      log.trim(Date.now());
      publisher.publish();
      return { ...head(), from, seqs };
    },
    {
      validator: (postings) => {
        if (!postings) throw new Error('the update did not authenticate');
      },
    },
  );
  setHandler(defineQuery<FeedPage, [number]>(AFTER_QUERY), (after) => ({
    ...head(),
    entries: entriesAfter(page, after),
  }));

  await condition(historyIsLong);
  return publisher.continueAsNew(page);
}

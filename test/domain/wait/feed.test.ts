import fc from 'fast-check';
import { iso } from '../../../src/domain/time';
import { emptyFeed, entriesAfter, FEED_RETENTION, FeedLog } from '../../../src/domain/wait/feed';

const posting = (id: number, at = 0) => ({ id: String(id), at: iso(at), by: 'a test', type: 'tick' });

test('a feed numbers each posting once, without gaps, and gives all after a cursor', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(30)), fc.nat(35), (ids, cursor) => {
      const log = new FeedLog(emptyFeed());
      const unique = [...new Set(ids)];
      expect(ids.map((id) => log.append(posting(id)))).toEqual(ids.map((id) => unique.indexOf(id) + 1));
      expect(entriesAfter(log.page, cursor).map(({ id }) => Number(id))).toEqual(unique.slice(cursor));
    }),
    { seed: 1 },
  );
});

test('it drops what is too old or too much, and says up to where', () => {
  const log = new FeedLog(emptyFeed());
  for (let id = 1; id <= FEED_RETENTION.entries + 3; id++) log.append(posting(id, id));
  log.trim(0);
  expect(log.page.dropped).toBe(3);
  log.trim(FEED_RETENTION.ms + 10);
  expect([log.page.dropped, entriesAfter(log.page, 0)[0].seq]).toEqual([10, 11]);
});

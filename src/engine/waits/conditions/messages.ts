import { z } from 'zod';
import { subject, topic } from '../../../config/fields';
import type { FeedEntry } from '../../../domain/wait/feed';
import { FEED_TOPIC } from '../feed';
import { type ConditionContext, type ConditionMatch, defineCondition } from './condition';

const ANY = '*';
const pattern = z.union([z.literal(ANY), topic], { error: 'give *, or a name of letters, digits and . _ - : /' });
const matchesPattern = (wanted: string, name: string): boolean => wanted === ANY || wanted === name;

/** How far each stored condition has read without a match, since every message re-evaluates every open wait. */
const searchedUpTo = new WeakMap<object, number>();

function firstAfterCursor(
  args: object,
  { engine: { feed }, wait }: ConditionContext,
  wanted: (entry: FeedEntry) => boolean,
): ConditionMatch | undefined {
  const from = searchedUpTo.get(args) ?? wait.since.seq;
  const entry = feed.after(from).find(wanted);
  if (!entry) {
    searchedUpTo.set(args, Math.max(from, feed.page.seq));
    return undefined;
  }
  const { seq, ...facts } = entry;
  return { seq, facts };
}

export const event = defineCondition({
  usage: 'event:type=T[,subject=S]',
  meaning: 'such an event arrives after the cursor',
  keys: z.strictObject({ type: pattern, subject: subject.optional() }),
  readsFeed: true,
  resolve: (given) => given,
  topics: () => [FEED_TOPIC],
  evaluate: (args, context) =>
    firstAfterCursor(
      args,
      context,
      (entry) =>
        'type' in entry &&
        matchesPattern(args.type, entry.type) &&
        (args.subject === undefined || args.subject === entry.subject),
    ),
});

export const chat = defineCondition({
  usage: 'chat:channel=C',
  meaning: 'a message arrives after the cursor; * is any channel',
  keys: z.strictObject({ channel: pattern }),
  readsFeed: true,
  resolve: (given) => given,
  topics: () => [FEED_TOPIC],
  evaluate: (args, context) =>
    firstAfterCursor(args, context, (entry) => 'channel' in entry && matchesPattern(args.channel, entry.channel)),
});

import { z } from 'zod';
import { subject, topic } from '../../../config/fields';
import type { FeedEntry } from '../../../domain/wait/feed';
import { FEED_TOPIC } from '../feed';
import { type ConditionContext, type ConditionMatch, defineCondition } from './condition';

const ANY = '*';
const pattern = z.union([z.literal(ANY), topic], { error: 'give *, or a name of letters, digits and . _ - : /' });
const fits = (wanted: string, name: string): boolean => wanted === ANY || wanted === name;

/** How far each stored condition has read without a match. Every open wait looks again at each message. */
const searched = new WeakMap<object, number>();

function firstAfterCursor(
  args: object,
  { engine: { feed }, wait }: ConditionContext,
  wanted: (entry: FeedEntry) => boolean,
): ConditionMatch | undefined {
  const from = searched.get(args) ?? wait.since.seq;
  const entry = feed.after(from).find(wanted);
  if (!entry) {
    searched.set(args, Math.max(from, feed.page.seq));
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
        fits(args.type, entry.type) &&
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
    firstAfterCursor(args, context, (entry) => 'channel' in entry && fits(args.channel, entry.channel)),
});

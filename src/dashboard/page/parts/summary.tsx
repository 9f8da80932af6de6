import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Review } from '../../../domain/agent/agent';
import { describeVerdict, eventText } from '../../../domain/task/describe';
import type { Task } from '../../../domain/task/task';
import { localTime } from '../../../domain/time';
import { capital, type Tone } from '../words';
import { Badge, Section } from './basics';

const VERDICTS: Record<Review['verdict'], Tone> = {
  approved: 'done',
  changes_requested: 'retrying',
  needs_human: 'human',
};
const RECENT_EVENTS = 12;

const ReviewCard = ({ review }: { review: Task['reviews'][number] }): JSX.Element => (
  <article class="card review">
    <header>
      <strong>Round {review.round}</strong>
      <Badge tone={VERDICTS[review.verdict]}>{capital(describeVerdict(review.verdict))}</Badge>
      <span class="muted">
        {review.profile} on <code>{review.head.slice(0, 7)}</code>
      </span>
    </header>
    {review.summary && <p class="prose">{review.summary}</p>}
    {review.findings.map(({ file, line, blocking, text }, index) => (
      <div key={index} class={`finding ${blocking ? 'retrying' : 'closed'}`}>
        <span class="muted">
          <strong>{blocking ? 'Blocking' : 'Note'}</strong> {file && <code>{line ? `${file}:${line}` : file}</code>}
        </span>
        <p class="prose">{text}</p>
      </div>
    ))}
  </article>
);

const TextSection = ({ title, text }: { title: string; text: string | null }): JSX.Element | null =>
  text ? (
    <Section title={title}>
      <p class="card prose padded">{text}</p>
    </Section>
  ) : null;

export function Summary({ task }: { task: Task }): JSX.Element {
  const { body, accept, plan, summary, reviews, events, action } = task;
  const [all, setAll] = useState(false);
  return (
    <>
      {(body || accept.length > 0) && (
        <Section title="Brief">
          <div class="card padded stack">
            {body && <p class="prose">{body}</p>}
            {accept.length > 0 && (
              <ul class="criteria" aria-label="Acceptance criteria">
                {accept.map((criterion, index) => (
                  <li key={index} class="prose">
                    {criterion}
                  </li>
                ))}
              </ul>
            )}
          </div>
        </Section>
      )}
      <TextSection title="Plan" text={action?.type === 'plan_review' ? null : plan} />
      <TextSection title="The developer's last words" text={summary} />
      {reviews.length > 0 && (
        <Section title="Reviews">
          <div class="stack">
            {reviews.toReversed().map((review, index) => (
              <ReviewCard key={index} review={review} />
            ))}
          </div>
        </Section>
      )}
      <Section title="Events">
        <div class="card">
          <ol class="events">
            {events
              .toReversed()
              .slice(0, all ? undefined : RECENT_EVENTS)
              .map((event, index) => (
                <li key={index}>
                  <time class="muted" dateTime={event.at}>
                    {localTime(event.at)}
                  </time>
                  <span>{capital(eventText(event))}</span>
                </li>
              ))}
          </ol>
          {!all && events.length > RECENT_EVENTS && (
            <button type="button" class="more" onClick={() => setAll(true)}>
              Show {events.length - RECENT_EVENTS} earlier
            </button>
          )}
        </div>
      </Section>
    </>
  );
}

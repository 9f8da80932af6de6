import type { JSX } from 'preact';
import { describeSpan } from '../../../domain/task/describe';
import type { Phase, Span, Task } from '../../../domain/task/task';
import { PHASES } from '../../../domain/task/usage-report';
import { localTime } from '../../../domain/time';
import { useNow } from '../hooks';
import { capital } from '../words';
import { Dot, span } from './basics';

export const PHASE_NAMES: Record<Phase, string> = {
  working: 'Working',
  waiting: 'Waiting',
  retrying: 'Retrying',
  human: 'With you',
};

/** A task's timeline, drawn to scale, with a lane and a total for each phase. */
export function Timeline({ task: { spans, usage, finished_at } }: { task: Task }): JSX.Element | null {
  const now = useNow();
  const [first, last] = [spans[0], spans.at(-1)];
  if (!first || !last) return null;
  const [start, end] = [Date.parse(first.from), finished_at ? Date.parse(finished_at) : now];
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, end - start)}%`;
  const total = (phase: Phase): number =>
    usage.ms[phase] + (!finished_at && last.phase === phase ? end - Date.parse(last.from) : 0);

  const bar = (stretch: Span, index: number): JSX.Element => {
    const from = Date.parse(stretch.from);
    const following = spans[index + 1];
    const length = (following ? Date.parse(following.from) : end) - from;
    return (
      <span
        key={stretch.from}
        style={{ left: share(from - start), width: share(length) }}
        title={`${capital(describeSpan(stretch))} (${stretch.profile}): ${span(length)} from ${localTime(from)}`}
      >
        <span>{capital(describeSpan(stretch))}</span>
      </span>
    );
  };
  const lanes = PHASES.filter((phase) => phase !== 'retrying' || total(phase) > 0);
  return (
    <figure class="card timeline" aria-label="Timeline">
      {lanes.map((phase) => (
        <div key={phase} class={`lane ${phase}`}>
          <span>
            <Dot tone={phase} /> {PHASE_NAMES[phase]}
          </span>
          <div>{spans.map((stretch, index) => stretch.phase === phase && bar(stretch, index))}</div>
          <span class="muted">{total(phase) > 0 ? span(total(phase)) : '–'}</span>
        </div>
      ))}
      <figcaption class="muted">
        <span>{localTime(start)}</span>
        <span>{finished_at ? localTime(end) : 'now'}</span>
      </figcaption>
    </figure>
  );
}

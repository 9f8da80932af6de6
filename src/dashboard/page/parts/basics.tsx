import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Failure } from '../../../domain/errors';
import { formatDuration, localTime, MINUTE } from '../../../domain/time';
import { useAttempt, useNow } from '../hooks';
import type { Tone } from '../words';

export interface Parent {
  children?: ComponentChildren;
}

export const Dot = ({ tone }: { tone: Tone }): JSX.Element => <span class={`dot ${tone}`} />;

export const Badge = ({ tone, children }: Parent & { tone: Tone }): JSX.Element => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Heading = ({ title, lead, children }: Parent & { title: string; lead?: string }): JSX.Element => (
  <header class="heading">
    <div>
      <h1>{title}</h1>
      {lead && <p class="muted">{lead}</p>}
    </div>
    {children}
  </header>
);

export const Section = ({ title, count, children }: Parent & { title: string; count?: number }): JSX.Element => (
  <section aria-label={title}>
    <h2>
      {title} {count !== undefined && <span class="muted">{count}</span>}
    </h2>
    {children}
  </section>
);

/** A command to type; a click copies it. */
export function Command({ text }: { text: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <button type="button" class="command" onClick={copy} onBlur={() => setCopied(false)}>
      <code>{text}</code>
      <span class="muted">{copied ? 'Copied' : 'Copy'}</span>
    </button>
  );
}

export const Empty = ({ title, command, children }: Parent & { title: string; command?: string }): JSX.Element => (
  <div class="empty">
    <h3>{title}</h3>
    {children && <p class="muted">{children}</p>}
    {command && <Command text={command} />}
  </div>
);

export const Refusal = ({ failure }: { failure?: Failure }): JSX.Element | null =>
  failure ? (
    <p class="refusal" role="alert">
      {failure.message} {failure.recovery && !failure.recovery.endsWith('--help') && <code>{failure.recovery}</code>}
    </p>
  ) : null;

/** Rounds down to whole minutes after the first, so that an idle page does not flicker. */
export const span = (ms: number): string =>
  formatDuration(ms < MINUTE ? ms : ms - (ms % MINUTE)).replace(/(?<=\D)(?=\d)/, ' ');

export const Since = ({ time }: { time: string }): JSX.Element => (
  <time dateTime={time} title={`since ${localTime(time)}`}>
    {span(useNow() - Date.parse(time))}
  </time>
);

export function Countdown({ time }: { time: string }): JSX.Element {
  const left = Date.parse(time) - useNow();
  return (
    <time dateTime={time} title={localTime(time)}>
      {left > 0 ? `in ${span(left)}` : 'now'}
    </time>
  );
}

export const Meter = ({ share, tone }: { share: number; tone: Tone }): JSX.Element => (
  <div class={`meter ${tone}`}>
    <div style={{ width: `${Math.min(1, share) * 100}%` }} />
  </div>
);

interface ActProps extends Parent {
  does(): Promise<unknown>;
  /** Requires a second click to confirm, and is the label for that click. */
  confirm?: string;
}

/** A small button that calls an operation, with its refusal beside it. */
export function ActionButton({ does, confirm, children }: ActProps): JSX.Element {
  const { busy, failure, run } = useAttempt();
  const [armed, setArmed] = useState(false);
  const click = ({ detail }: MouseEvent): void => {
    // A double click does not count as confirmation.
    if (detail > 1) return;
    if (armed || !confirm) void run(does);
    setArmed(Boolean(confirm) && !armed);
  };
  return (
    <>
      <button
        type="button"
        class={armed ? 'small danger' : 'small'}
        disabled={busy}
        onClick={click}
        onBlur={() => setArmed(false)}
      >
        {armed ? confirm : children}
      </button>
      <Refusal failure={failure} />
    </>
  );
}

interface TableProps extends Parent {
  head: string[];
  /** Its rows hold a badge, a name and details; or a name and figures. */
  kind?: 'badged' | 'figures';
}

export const Table = ({ head, kind = 'badged', children }: TableProps): JSX.Element => (
  <div class={`scroll ${kind}`}>
    <table>
      <thead>
        <tr>
          {head.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </div>
);

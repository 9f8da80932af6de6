import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Failure, toFailure } from '../../../domain/errors';
import { isFinished, type Task } from '../../../domain/task/task';
import { call, DAEMON_UNREACHABLE, pause } from '../api';
import { Command, Empty, Refusal } from './basics';

const KEPT_LINES = 1500;
/** Skip to the end of the log when a page has more characters than this and more pages follow. */
const SKIP_AHEAD_CHARACTERS = 2 ** 18;
const POLL_MS = 100;
const RETRY_MS = 1000;

interface LogState {
  lines: string[];
  /** The number of lines dropped before these, which keeps their keys steady. */
  dropped: number;
  failure?: Failure;
}

async function followLog(id: string, signal: AbortSignal, show: (shown: LogState) => void): Promise<void> {
  let shown: LogState = { lines: [], dropped: 0 };
  let cursor: string | undefined;
  while (!signal.aborted) {
    try {
      // A hidden tab must not hold one of the browser's few connections.
      const follow = cursor !== undefined && !document.hidden;
      const page = await call('task logs', { id, cursor, tail: true, follow }, { signal });
      const flooded = page.more && page.lines.reduce((sum, line) => sum + line.length + 1, 0) > SKIP_AHEAD_CHARACTERS;
      const all = flooded ? ['── skipped ahead ──'] : shown.lines.concat(page.lines);
      const lines = all.slice(-KEPT_LINES);
      shown = { lines, dropped: shown.dropped + all.length - lines.length };
      show(shown);
      cursor = flooded ? undefined : page.next_cursor;
      if (page.finished && !page.more) return;
      if (flooded || !page.more) await pause(document.hidden ? RETRY_MS : POLL_MS);
    } catch (error) {
      const failure = toFailure(error);
      if (failure.code !== DAEMON_UNREACHABLE) show({ ...shown, failure });
      await pause(RETRY_MS);
    }
  }
}

/** The live tail of a task's output. It follows the last line unless the user has scrolled away. */
export function Log({ task }: { task: Task }): JSX.Element | null {
  const [shown, setShown] = useState<LogState>();
  const box = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  // Follow the log again when the task is reopened.
  const reopenings = useRef(0);
  const wasFinished = useRef(false);
  if (wasFinished.current && !isFinished(task)) reopenings.current++;
  wasFinished.current = isFinished(task);

  useEffect(() => {
    const controller = new AbortController();
    void followLog(task.id, controller.signal, setShown);
    return () => controller.abort();
  }, [task.id, reopenings.current]);
  useLayoutEffect(() => {
    if (pinned.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [shown]);

  if (!shown) return null;
  if (shown.failure) return <Refusal failure={shown.failure} />;
  if (shown.lines.length === 0) return <Empty title="No output yet">What the agents print will show here, live.</Empty>;
  const onScroll = ({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: JSX.TargetedEvent<HTMLElement>): void => {
    pinned.current = scrollHeight - scrollTop - clientHeight < 40;
  };
  return (
    <div class="stack">
      <div ref={box} class="card log" role="log" aria-live="off" tabIndex={-1} data-item onScroll={onScroll}>
        {shown.lines.map((line, index) => (
          <div key={shown.dropped + index} class={line.startsWith('── ') ? 'run' : undefined}>
            {line || ' '}
          </div>
        ))}
      </div>
      <p class="muted">
        The whole log: <Command text={`layby task logs ${task.id}`} />
      </p>
    </div>
  );
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeTask } from '../../../domain/task/describe';
import type { TaskRow } from '../../../domain/task/task';
import { live } from '../live';
import { capital, lastPart, type Tone, taskLink, toneOf } from '../words';
import { Countdown, Dot, Section, Since } from './basics';

function When({ task: { waiting, action, running, finished_at } }: { task: TaskRow }): JSX.Element | null {
  if (waiting?.until) return <Countdown time={waiting.until} />;
  const since = finished_at ?? action?.opened_at ?? running?.since;
  if (!since) return null;
  return (
    <span class="muted">
      <Since time={since} />
      {!running && ' ago'}
    </span>
  );
}

function Row({ task }: { task: TaskRow }): JSX.Element {
  const { id, title, repo, host, developer, reviewer, round, max_rounds } = task;
  const place = host === live.welcome?.host ? lastPart(repo) : `${lastPart(repo)} on ${host}`;
  const standing = capital(describeTask(task));
  return (
    <a class="row" href={taskLink(id)} data-item>
      <Dot tone={toneOf(task)} />
      <span class="title">{title}</span>
      <span class="when">
        <When task={task} />
      </span>
      <span class="about muted">
        <code>{id}</code> · {place} · {developer} → {reviewer} · round {round} of {max_rounds}
      </span>
      <span class={`standing ${toneOf(task)}`} title={task.waiting?.detail ?? standing}>
        {standing}
      </span>
    </a>
  );
}

/** The time by which a group is sorted: the next reset first, else the oldest first. */
const sortKey = ({ waiting, created_at }: TaskRow): string => (waiting?.until ? `0${waiting.until}` : `1${created_at}`);

export function inGroup(tasks: TaskRow[], ...tones: Tone[]): TaskRow[] {
  return tasks
    .filter((task) => tones.includes(toneOf(task)))
    .sort((a, b) =>
      (a.finished_at && b.finished_at ? a.finished_at > b.finished_at : sortKey(a) < sortKey(b)) ? -1 : 1,
    );
}

const ROWS_PER_PAGE = 100;

/** A titled list that shows its `first` rows, and more on request. Renders nothing if it is empty. */
export function TaskList({
  title,
  tasks,
  first,
}: {
  title: string;
  tasks: TaskRow[];
  first: number;
}): JSX.Element | null {
  const [shown, setShown] = useState(first);
  if (tasks.length === 0) return null;
  return (
    <Section title={title} count={tasks.length}>
      <div class="card list">
        {tasks.slice(0, shown).map((task) => (
          <Row key={task.id} task={task} />
        ))}
        {tasks.length > shown && (
          <button type="button" class="more" onClick={() => setShown(shown + ROWS_PER_PAGE)}>
            Show {Math.min(ROWS_PER_PAGE, tasks.length - shown)} more
          </button>
        )}
      </div>
    </Section>
  );
}

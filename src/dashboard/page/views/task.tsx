import type { JSX } from 'preact';
import { describeTask } from '../../../domain/task/describe';
import { inboxOf } from '../../../domain/task/task';
import { shellQuote } from '../../../domain/text';
import { useQuery } from '../hooks';
import { live } from '../live';
import { ActionCard } from '../parts/action-card';
import { Badge, Command, Countdown, Empty } from '../parts/basics';
import { Controls } from '../parts/controls';
import { Diff } from '../parts/diff';
import { Facts } from '../parts/facts';
import { Log } from '../parts/log';
import { Summary } from '../parts/summary';
import { Timeline } from '../parts/timeline';
import { capital, label, taskLink, toneOf } from '../words';

const TABS = ['summary', 'diff', 'log'];

export function TaskPage({ id: prefix, tab }: { id: string; tab: string }): JSX.Element | null {
  const { data, failure } = useQuery('task show', { id: prefix }, [live.tasks.has(prefix) ? `task/${prefix}` : 'task']);
  if (!data) return failure ? <Empty title={failure.message} command={failure.recovery} /> : null;
  const { task } = data;
  const { id, waiting } = task;
  const current = TABS.includes(tab) ? tab : 'summary';
  return (
    <>
      <header class="heading">
        <div>
          <p class="muted">
            <a href="#/tasks">Tasks</a> / <code>{id}</code>
          </p>
          <h1>{task.title}</h1>
          <p class="state">
            <Badge tone={toneOf(task)}>{capital(describeTask(task))}</Badge>
            {waiting?.until && <Countdown time={waiting.until} />}
            {waiting?.detail && <span class="muted">{waiting.detail}</span>}
          </p>
        </div>
        <Controls task={task} />
      </header>
      <div class="stack">
        {inboxOf([task]).map((item) => (
          <ActionCard key={item.opened_at} item={item} bare />
        ))}
        {task.status === 'done' && !task.pr && (
          <p class="card padded">
            Approved. To take the work: <Command text={`git -C ${shellQuote(task.repo)} merge ${task.branch}`} />
          </p>
        )}
        <Timeline task={task} />
      </div>
      <nav class="tabs" aria-label="Parts of the task">
        {TABS.map((name) => (
          <a key={name} href={taskLink(id, name)} data-key={name[0]} aria-current={name === current && 'page'}>
            {label(name)}
          </a>
        ))}
      </nav>
      {current === 'diff' && <Diff id={id} />}
      {current === 'log' && <Log task={task} />}
      {current === 'summary' && (
        <div class="columns">
          <div>
            <Summary task={task} />
          </div>
          <Facts task={task} />
        </div>
      )}
    </>
  );
}

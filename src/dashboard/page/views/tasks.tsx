import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { describeTask } from '../../../domain/task/describe';
import type { TaskRow } from '../../../domain/task/task';
import { live } from '../live';
import { Empty, Heading } from '../parts/basics';
import { inGroup, TaskList } from '../parts/task-list';
import { lastPart, pluralize, type Tone } from '../words';
import { NoTasks } from './overview';

const GROUPS: [string, Tone][] = [
  ['Needs you', 'human'],
  ['Working', 'working'],
  ['Waiting', 'waiting'],
  ['Done', 'done'],
  ['Closed', 'closed'],
];

const textOf = (task: TaskRow): string =>
  [task.id, task.title, lastPart(task.repo), task.host, task.developer, task.reviewer, describeTask(task)]
    .join(' ')
    .toLowerCase();

export function Tasks({ searching }: { searching: boolean }): JSX.Element {
  const [query, setQuery] = useState('');
  const search = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => void (searching && search.current?.focus()), [searching]);
  const words = query.toLowerCase().split(' ').filter(Boolean);
  const tasks = [...live.tasks.values()].filter((task) => words.every((word) => textOf(task).includes(word)));
  const total = pluralize(live.tasks.size, 'task');
  return (
    <>
      <Heading title="Tasks" lead={words.length > 0 ? `${tasks.length} of ${total}` : total}>
        <input
          ref={search}
          type="search"
          data-key="/"
          aria-label="Search tasks"
          placeholder="Search by title, id, agent or state"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </Heading>
      {GROUPS.map(([title, tone]) => (
        <TaskList key={tone} title={title} tasks={inGroup(tasks, tone)} first={30} />
      ))}
      {live.tasks.size === 0 ? <NoTasks /> : tasks.length === 0 && <Empty title="No task matches" />}
    </>
  );
}

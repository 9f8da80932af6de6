import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeAction } from '../../../domain/task/describe';
import type { Choice, InboxItem } from '../../../domain/task/task';
import { localTime } from '../../../domain/time';
import { call } from '../api';
import { useAttempt, useQuery } from '../hooks';
import { live } from '../live';
import { capital, label, lastPart, taskLink } from '../words';
import { ActionButton, Badge, Countdown, Refusal, Since } from './basics';

function Plan({ id }: { id: string }): JSX.Element {
  const { data } = useQuery('task show', { id }, [`task/${id}`]);
  return <p class="prose quote">{data?.task.plan}</p>;
}

/** One thing that waits for a person, with its choices. `bare` leaves out which task it belongs to. */
export function ActionCard({ item, bare }: { item: InboxItem; bare?: boolean }): JSX.Element {
  const { task_id: id, request_id = '', title, type, reason, until, choices, opened_at } = item;
  const [note, setNote] = useState('');
  const { busy, failure, run } = useAttempt();
  const task = id && live.tasks.get(id);
  // A note on a plan or a pull request means that the user wants changes, so do not default to accepting.
  const defaultChoice =
    (note.trim() && choices.find((choice) => choice === 'revise' || choice === 'repair')) || choices[0];
  const resolve = (choice: Choice): Promise<unknown> =>
    id
      ? call('task resolve', { id, choice, note: note.trim() || undefined, opened_at })
      : call('answer', { id: request_id, text: note });
  return (
    <form class="card action" data-item tabIndex={-1} aria-label={title} onSubmit={(event) => event.preventDefault()}>
      <header>
        {!id && <strong title={title}>{title.replace(/ (\/.+)$/, (_, path) => ` ${lastPart(path)}`)}</strong>}
        {id && !bare && <a href={taskLink(id)}>{title}</a>}
        {id && <Badge tone="human">{capital(describeAction(item))}</Badge>}
        <span class="muted">
          {task && !bare && `${lastPart(task.repo)} · `}
          <Since time={opened_at} /> ago
        </span>
      </header>
      {id && type === 'plan_review' ? <Plan id={id} /> : <p class="prose">{reason}</p>}
      {until && (
        <p class="muted">
          Resets at {localTime(until)}, <Countdown time={until} />.
        </p>
      )}
      <footer>
        <textarea
          rows={1}
          required={type === 'question'}
          aria-label="Note"
          placeholder={type === 'question' ? 'Your answer' : 'A note for the agent'}
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
        {choices.map((choice) =>
          choice === 'close' ? (
            <ActionButton key={choice} does={() => resolve(choice)} confirm="Close the task?">
              Close
            </ActionButton>
          ) : (
            <button
              key={choice}
              type="button"
              class={choice === defaultChoice ? 'primary' : ''}
              disabled={busy}
              onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && run(() => resolve(choice))}
            >
              {label(choice)}
            </button>
          ),
        )}
      </footer>
      <Refusal failure={failure} />
    </form>
  );
}

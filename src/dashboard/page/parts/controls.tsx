// The operator's controls for one task. The workflow may refuse a request; the refusal shows beside the control.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Failure, LaybyError } from '../../../domain/errors';
import { refuseEdit, refuseResume, refuseSwap } from '../../../domain/task/refusals';
import { isFinished, type Task } from '../../../domain/task/task';
import { call } from '../api';
import { useAttempt } from '../hooks';
import { Refusal } from './basics';
import { type Closable, Dialog, Field } from './dialog';
import { ProfileFields, profilesOf, TextFields, textOf } from './task-fields';

type Props = Closable & { task: Task };

function Edit({ task, onClose }: Props): JSX.Element {
  const send = (field: (name: string) => string): Promise<unknown> => {
    const { accept, ...text } = textOf(field);
    // A criterion may have several lines, which sending the field back untouched would split.
    const same = field('accept').replaceAll('\r', '') === task.accept.join('\n');
    return call('task edit', { id: task.id, ...text, accept: same ? undefined : accept });
  };
  return (
    <Dialog title="Edit the task" verb="Save" send={send} onClose={onClose}>
      <TextFields text={task} />
    </Dialog>
  );
}

const Swap = ({ task, onClose }: Props): JSX.Element => (
  <Dialog
    title="Swap an agent"
    verb="Swap"
    send={(field) => call('task swap', { id: task.id, ...profilesOf(field) })}
    onClose={onClose}
  >
    <p class="muted">The task keeps its worktree, its branch and its round.</p>
    <div class="fields">
      <ProfileFields current={task} />
    </div>
  </Dialog>
);

const Park = ({ task: { id }, onClose }: Props): JSX.Element => (
  <Dialog title="Park it now?" verb="Stop and park" send={() => call('task park', { id, now: true })} onClose={onClose}>
    <p>This stops what is running. The work so far is kept.</p>
  </Dialog>
);

const Cancel = ({ task: { id, branch }, onClose }: Props): JSX.Element => (
  <Dialog title="Cancel the task?" verb="Cancel task" danger send={() => call('task cancel', { id })} onClose={onClose}>
    <p>
      Its work stays on <code>{branch}</code>, and you can reopen it later.
    </p>
  </Dialog>
);

const Reopen = ({ task: { id }, onClose }: Props): JSX.Element => (
  <Dialog
    title="Give it another round"
    verb="Reopen"
    send={(field) => call('task reopen', { id, note: field('note') })}
    onClose={onClose}
  >
    <Field name="What should change?">
      <textarea name="note" rows={4} required />
    </Field>
  </Dialog>
);

export function Controls({ task }: { task: Task }): JSX.Element {
  const { id, status, waiting, action } = task;
  const [open, setOpen] = useState<{ Form: (props: Props) => JSX.Element }>();
  const { busy, failure, run } = useAttempt(`${status} ${waiting?.reason}`);
  // Show a known refusal before the form opens, not after it is filled in.
  const show = (Form: (props: Props) => JSX.Element, refusal?: Failure): Promise<void> =>
    run(async () => (refusal ? Promise.reject(LaybyError.from(refusal)) : setOpen({ Form })));
  const buttons: Record<string, (() => unknown) | false> = isFinished(task)
    ? { Reopen: () => show(Reopen) }
    : {
        'Resume now': waiting !== null && !refuseResume(task) && (() => run(() => call('task resume', { id }))),
        Park: !action && (() => (waiting ? run(() => call('task park', { id })) : show(Park))),
        Edit: () => show(Edit, refuseEdit(task)),
        Swap: () => show(Swap, refuseSwap(task)),
        Cancel: () => show(Cancel),
      };
  return (
    <>
      <div class="controls">
        {Object.entries(buttons).map(
          ([name, click]) =>
            click && (
              <button key={name} type="button" aria-disabled={busy} onClick={click}>
                {name}
              </button>
            ),
        )}
      </div>
      <Refusal failure={failure} />
      {open && <open.Form task={task} onClose={() => setOpen(undefined)} />}
    </>
  );
}

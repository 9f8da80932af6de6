import type { JSX } from 'preact';
import type { Task } from '../../../domain/task/task';
import { call } from '../api';
import { live } from '../live';
import { taskLink } from '../words';
import { type Closable, Dialog, Field } from './dialog';
import { ProfileFields, profilesOf, TextFields, textOf } from './task-fields';

async function add(field: (name: string) => string): Promise<void> {
  const max_rounds = Number(field('rounds')) || undefined;
  const deliver = (field('deliver') || undefined) as Task['deliver'] | undefined;
  const input = { ...textOf(field), ...profilesOf(field), max_rounds, deliver, plan: field('plan') !== '' };
  location.hash = taskLink((await call('task add', input, { cwd: field('repo') })).task_id);
}

export function NewTask({ onClose }: Closable): JSX.Element {
  const used = [...live.tasks.values()].filter(({ host }) => host === live.welcome?.host).map(({ repo }) => repo);
  const repos = [...new Set([live.welcome?.repo, ...used])].filter(Boolean);
  return (
    <Dialog title="New task" verb="Add task" send={add} onClose={onClose}>
      <TextFields />
      <Field name="Repository">
        <input name="repo" required list="repos" defaultValue={repos[0]} placeholder="~/code/project" />
        <datalist id="repos">
          {repos.map((repo) => (
            <option key={repo} value={repo} />
          ))}
        </datalist>
      </Field>
      <div class="fields">
        <ProfileFields />
        <Field name="Most rounds">
          <input name="rounds" type="number" min={1} max={100} placeholder="Default" />
        </Field>
        <Field name="Deliver as">
          <select name="deliver">
            <option value="">Default</option>
            <option value="branch">Branch</option>
            <option value="land">Land on the base</option>
            <option value="pr">Pull request</option>
          </select>
        </Field>
      </div>
      <label class="check">
        <input type="checkbox" name="plan" /> Ask me to approve a plan first
      </label>
    </Dialog>
  );
}

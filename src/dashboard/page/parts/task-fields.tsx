// The fields that adding a task shares with editing and swapping.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskText } from '../../../domain/task/task';
import { useQuery } from '../hooks';
import { label } from '../words';
import { Field } from './dialog';

export const TextFields = ({ text }: { text?: TaskText }): JSX.Element => (
  <>
    <Field name="Title">
      <input name="title" required autocomplete="off" defaultValue={text?.title} placeholder="What should be done?" />
    </Field>
    <Field name="Description">
      <textarea name="body" rows={5} defaultValue={text?.body} />
    </Field>
    <Field name="Acceptance criteria" hint="one per line">
      <textarea name="accept" rows={3} defaultValue={text?.accept.join('\n')} />
    </Field>
  </>
);

export const textOf = (field: (name: string) => string): TaskText => ({
  title: field('title'),
  body: field('body'),
  accept: field('accept')
    .split('\n')
    .filter((line) => line.trim()),
});

type Roles = Partial<Record<'developer' | 'reviewer', string>>;

/** The first option changes nothing: it keeps `current`, or leaves the choice to layby.yaml. */
export function ProfileFields({ current }: { current?: Roles }): JSX.Element {
  const { data } = useQuery('account list', {}, ['account']);
  const [picked, setPicked] = useState<Roles>({});
  const profiles = data?.accounts.flatMap(({ profiles, state }) => profiles.map((name) => ({ name, state }))) ?? [];
  return (
    <>
      {(['developer', 'reviewer'] as const).map((role) => (
        <Field key={role} name={label(role)}>
          <select
            name={role}
            value={picked[role] ?? ''}
            onChange={(event) => setPicked({ ...picked, [role]: event.currentTarget.value })}
          >
            <option value="">{current ? `Keep ${current[role]}` : 'Default'}</option>
            {profiles
              .filter(({ name }) => name !== current?.[role])
              .map(({ name, state }) => (
                <option key={name} value={name}>
                  {state === 'capped' ? `${name} (capped)` : name}
                </option>
              ))}
          </select>
        </Field>
      ))}
    </>
  );
}

export const profilesOf = (field: (name: string) => string): Roles => ({
  developer: field('developer') || undefined,
  reviewer: field('reviewer') || undefined,
});

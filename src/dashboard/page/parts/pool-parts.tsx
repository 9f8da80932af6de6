import type { JSX } from 'preact';
import type { PoolReport } from '../../../domain/pool/report';
import { live } from '../live';
import { lastPart, taskLink } from '../words';
import { Meter } from './basics';

const MAX_SLOTS = 16;

export const Slots = ({ pool: { used, capacity } }: { pool: PoolReport }): JSX.Element =>
  capacity > MAX_SLOTS ? (
    <Meter share={used / capacity} tone="working" />
  ) : (
    <div class="slots">
      {Array.from({ length: capacity }, (_, index) => (
        <Meter key={index} share={index < used ? 1 : 0} tone="working" />
      ))}
    </div>
  );

export const poolLoad = ({ used, capacity, queue_length }: PoolReport): string =>
  `${used} of ${capacity}${queue_length > 0 ? ` · ${queue_length} in line` : ''}`;

export const poolName = ({ name, scope }: PoolReport): string =>
  scope === live.welcome?.host ? name : `${name} (${scope})`;

/** Shows an owner: a task by its title, a worktree by its folder's name. */
export function Owner({ of }: { of: { owner: string; task?: string; purpose?: string; host?: string } }): JSX.Element {
  const task = of.task && live.tasks.get(of.task);
  if (task) return <a href={taskLink(task.id)}>{task.title}</a>;
  return (
    <span title={of.owner}>
      {of.owner.startsWith('/') ? lastPart(of.owner) : of.owner}
      {of.host && of.host !== live.welcome?.host && ` on ${of.host}`}
      {of.purpose && <span class="muted"> · {of.purpose}</span>}
    </span>
  );
}

import type { HolderReport, PlaceReport, PoolReport } from '../../domain/pool/report';
import { oneLine } from '../../domain/text';
import { localTime } from '../../domain/time';
import { indent, paint, table } from '../terminal';

const who = ({ kind, task, owner, purpose, units }: HolderReport | PlaceReport): string =>
  [kind === 'agent' ? `task ${task}` : oneLine(owner), purpose && oneLine(purpose), units > 1 && `${units} units`]
    .filter(Boolean)
    .join(' · ');

function renderPool(pool: PoolReport, showScope: boolean): string {
  const { name, scope, capacity, used, holders, queue, queue_length } = pool;
  const rows = [
    ...holders.map((holder) => {
      const warning = holder.stale ?? holder.flagged;
      return [
        'holds',
        `since ${localTime(holder.since)}`,
        who(holder) + (warning ? paint('yellow', ` (${warning})`) : ''),
      ];
    }),
    ...queue.map((place) => [
      `#${place.position}`,
      place.held_until ? `held until ${localTime(place.held_until)}` : `since ${localTime(place.since)}`,
      who(place) + (place.priority === 'normal' ? '' : ` (${place.priority})`),
    ]),
  ];
  const head = `${paint('bold', showScope ? `${scope}/${name}` : name)}  ${used} of ${capacity} in use${queue_length > 0 ? `, ${queue_length} in line` : ''}`;
  const more = queue_length > queue.length ? `… and ${queue_length - queue.length} more` : '';
  return [head, indent(table(rows)), indent(more)].filter(Boolean).join('\n');
}

export function renderPools(pools: PoolReport[]): string {
  const showScope = new Set(pools.map(({ scope }) => scope)).size > 1;
  return pools.map((pool) => renderPool(pool, showScope)).join('\n');
}

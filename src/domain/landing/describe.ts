import type { Line } from './line';

/** What a line is doing, in one short sentence. */
export function describeLine({ base, entries, batch, doing }: Line): string {
  const waiting = entries.filter(({ task, standing }) => standing.state === 'waiting' && !batch.includes(task)).length;
  const work = batch.length > 3 ? `${batch.length} tasks` : batch.join(', ');
  const parts = [batch.length > 0 && `${work}: ${doing}`, waiting > 0 && `${waiting} in line`].filter(Boolean);
  return `Landing on ${base} · ${parts.join(' · ') || 'nothing is ready'}`;
}

import { type Budget, formatAmount } from '../../domain/quota/budget';
import type { Pause } from '../../domain/quota/hold';
import { localTime } from '../../domain/time';

export const describePause = ({ until }: Pause): string =>
  `Paused${until ? ` until ${localTime(until)}` : ''}: no agent or check starts.`;

export const describeDay = (budgets: Pick<Budget, 'unit' | 'limit' | 'spent'>[]): string =>
  budgets.map(({ unit, limit, spent }) => `${formatAmount(unit, spent)} of ${formatAmount(unit, limit)}`).join(', ');

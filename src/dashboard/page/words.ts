import { isFinished, type Phase, type TaskRow } from '../../domain/task/task';

/** The colour of a state, wherever it shows. */
export type Tone = Phase | 'done' | 'closed';

export function toneOf(task: TaskRow): Tone {
  if (isFinished(task)) return task.status as Tone;
  if (task.action) return 'human';
  return task.waiting || task.status === 'queued' ? 'waiting' : 'working';
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const label = (word: string): string => capital(word.replaceAll('_', ' '));
export const lastPart = (path: string): string => path.split('/').findLast(Boolean) ?? path;
export const pluralize = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
export const compact = (count: number): string => count.toLocaleString('en', { notation: 'compact' });
export const taskLink = (id: string, tab = ''): string => `#/tasks/${id}${tab && `/${tab}`}`;

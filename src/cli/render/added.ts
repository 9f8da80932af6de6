import { oneLine } from '../../domain/text';
import type { Output } from '../../operations';
import { table } from '../terminal';

/** A backlog's tasks come with their titles, so that the user sees how the file was read. */
export function renderAdded(tasks: Output<'task add'>['tasks'], isBacklog: boolean): string {
  if (!isBacklog) return tasks.map(({ id, branch }) => `Added ${id} on the branch ${branch}.`).join('\n');
  const rows = tasks.map(({ id, branch, after, title }) => [id, branch, after.join(' ') || '-', oneLine(title, 70)]);
  return `Added ${tasks.length} ${tasks.length === 1 ? 'task' : 'tasks'}.\n${table(rows, ['ID', 'BRANCH', 'AFTER', 'TITLE'])}`;
}

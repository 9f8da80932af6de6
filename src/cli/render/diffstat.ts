import type { Diffstat } from '../../domain/landing/review';
import { counted, oneLine } from '../../domain/text';
import { paint, table } from '../terminal';

export const lineCounts = ({ insertions, deletions }: Pick<Diffstat, 'insertions' | 'deletions'>): string =>
  `${paint('green', `+${insertions}`)} ${paint('red', `-${deletions}`)}`;

export function renderDiffstat({ files, insertions, deletions, changes }: Diffstat): string {
  if (files === 0) return 'No changes yet.';
  return [
    table(changes.map((change) => [oneLine(change.path, 1000), '|', lineCounts(change)])),
    ...(files > changes.length ? [`… and ${files - changes.length} more`] : []),
    `${counted(files, 'file')} changed, ${counted(insertions, 'insertion')}(+), ${counted(deletions, 'deletion')}(-)`,
  ].join('\n');
}

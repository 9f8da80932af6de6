import { formatBytes, oneLine } from '../../domain/text';
import type { Output } from '../../operations';
import { indent, paint, table } from '../terminal';

export function renderPruned({ dry_run, removed, branches, kept, installs, freed_bytes }: Output<'prune'>): string {
  const verb = dry_run ? 'Would remove' : 'Removed';
  const listed = (what: string, rows: string[][]): string[] =>
    rows.length > 0 ? [`${verb} ${what}:\n${indent(table(rows))}`] : [];
  const lines = [
    ...listed(
      'the worktrees and run files of',
      removed.map(({ task_id, bytes, title = '' }) => [task_id, formatBytes(bytes), oneLine(title, 70)]),
    ),
    ...listed(
      'the branches',
      branches.map(({ branch, why, title }) => [branch, why, oneLine(title, 70)]),
    ),
    ...(installs > 0 ? [`${verb} ${installs} of the cached installs.`] : []),
    ...kept.map(
      ({ task_id, title = '', worktree, branch, reason }) =>
        `${paint('yellow', dry_run ? 'Would keep' : 'Kept')} ${branch ?? `${task_id}, at ${worktree}`}  ${oneLine(title, 70)}\n${indent(reason)}`,
    ),
    ...(freed_bytes > 0 ? [`That ${dry_run ? 'would free' : 'freed'} ${formatBytes(freed_bytes)}.`] : []),
    ...(removed.length > 0
      ? [`${branches.length > 0 ? 'Other branches' : 'Branches'} stay, and a pruned task can still be reopened.`]
      : []),
  ];
  return lines.join('\n') || 'Nothing to prune.';
}

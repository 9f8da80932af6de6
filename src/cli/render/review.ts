import type { CheckOutcome, Diffstat, ReviewItem } from '../../domain/landing/review';
import { describeVerdict } from '../../domain/task/describe';
import { findingText } from '../../domain/task/reviews';
import { clip, counted, oneLine } from '../../domain/text';
import type { Output } from '../../operations';
import { indent, next, paint, table } from '../terminal';
import { lineCounts } from './diffstat';
import { renderTaskRows } from './tasks';

const CHECKS: Record<CheckOutcome, string> = {
  passed: 'passed',
  flaky: paint('yellow', 'flaky: it failed, and then passed'),
  failed: paint('red', 'failed, and a person accepted that'),
  none: paint('dim', 'none was run'),
};
const [SHOWN_FILES, SHOWN_SUMMARY] = [8, 1500];

function renderChanges(diffstat: Diffstat): string[][] {
  const { files, changes } = diffstat;
  if (files === 0) return [['Changes', 'none; it is an answer']];
  return [
    ['Changes', `${counted(files, 'file')}, ${lineCounts(diffstat)}`],
    ...changes.slice(0, SHOWN_FILES).map((change) => ['', `${oneLine(change.path)}  ${lineCounts(change)}`]),
    ...(files > SHOWN_FILES ? [['', paint('dim', `… and ${files - SHOWN_FILES} more`)]] : []),
  ];
}

function renderMerge({ merges_cleanly, conflicts, overlaps, base }: ReviewItem): string {
  if (merges_cleanly === null) return 'git cannot tell';
  if (!merges_cleanly)
    return paint(
      'yellow',
      `conflicts with ${base} in ${oneLine(conflicts.join(', '))}; landing sends it to its developer`,
    );
  return `cleanly into ${base}${overlaps.length > 0 ? `; it shares files with ${overlaps.join(', ')}` : ''}`;
}

/** With `whole`, nothing of the summary is cut. An answer is always whole, since it is all of the work. */
export function renderReviewItem(item: ReviewItem, { whole = false, withRepo = false } = {}): string {
  const { id, title, summary, diffstat, verdict, review_summary, findings, cost_usd, tokens, after, not_landed } = item;
  const verdictText = verdict ? paint(verdict === 'approved' ? 'green' : 'red', describeVerdict(verdict)) : 'none';
  const facts = [
    ...(withRepo ? [['Repository', item.repo]] : []),
    ...renderChanges(diffstat),
    ['Review', `${verdictText}${review_summary ? `: ${oneLine(review_summary, 300)}` : ''}`],
    ...findings.map((finding) => ['', `- ${oneLine(findingText(finding), 300)}`]),
    ...(diffstat.files > 0
      ? [
          ['Check', CHECKS[item.check]],
          ['Merges', renderMerge(item)],
        ]
      : []),
    ...(after.length > 0 ? [['After', after.join(', ')]] : []),
    ...(item.parent ? [['Added by', `the task ${item.parent}`]] : []),
    ...(not_landed ? [['Left for you', not_landed]] : []),
    ['Cost', `${cost_usd > 0 ? `$${cost_usd.toFixed(2)} at API prices, ` : ''}${counted(tokens, 'token')}`],
  ];
  const account = whole || diffstat.files === 0 ? summary : clip(summary, SHOWN_SUMMARY);
  const body = [account.trim(), table(facts.map(([name = '', ...rest]) => [paint('dim', name), ...rest]))];
  return `${paint('bold', id)}  ${oneLine(title, 200)}\n${indent(body.filter(Boolean).join('\n\n'))}`;
}

export function renderReview({ tasks, landing }: Output<'review'>, all: boolean): string {
  const parts = [
    ...tasks.map((item) => renderReviewItem(item, { withRepo: all })),
    landing.length > 0 && `${paint('bold', 'On their way to land')}\n${indent(renderTaskRows(landing))}`,
    tasks.length > 0
      ? next('layby land ID…, or layby land --all')
      : `Nothing waits for review${all ? '' : ' in this repository'}.`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** For `status` and `inbox`; empty if nothing waits. */
export const renderToReview = (count = 0): string =>
  count > 0
    ? `${paint('bold', `${counted(count, 'finished task')} to review and land`)}\n${indent(next('layby review --all'))}`
    : '';

export function renderLanded({ tasks }: Output<'land'>): string {
  const rows = tasks.map(({ id, title, base, landed }) => [
    id,
    landed
      ? `${paint('green', landed.by_hand ? 'was merged into' : 'landed on')} ${base} as ${landed.commit.slice(0, 10)}`
      : paint('yellow', 'not landed yet'),
    oneLine(title, 70),
  ]);
  return table(rows) || 'Nothing to land in this repository.';
}

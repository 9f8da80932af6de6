import { findingText } from '../task/reviews';
import type { Task } from '../task/task';
import { clip, oneLine } from '../text';
import type { Delivery } from './delivery';
import { asPlainMarkdown } from './markdown';

// GitHub takes 256 characters for a title and 65,536 for a text, part of which is left for people.
const TITLE_LIMIT = 250;
const TEXT_LIMIT = 50_000;

const bullets = (items: string[]): string =>
  items.map((item) => `- ${asPlainMarkdown(oneLine(item, 2000))}`).join('\n');
const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  clip(parts.filter(Boolean).join('\n\n'), TEXT_LIMIT);

export const pullRequestTitle = ({ title }: Task): string => oneLine(title, TITLE_LIMIT);

export function pullRequestDescription(task: Task, accounts: Delivery['accounts']): string {
  const { id, issue, body, accept, developer, reviewer } = task;
  const [first, ...later] = accounts.filter(({ text }) => text.trim());
  return paragraphs(
    issue ? `Closes ${issue.tracker === 'github' ? issue.url : issue.key}` : asPlainMarkdown(clip(body, 4000)),
    first && `### What changed\n\n${asPlainMarkdown(first.text)}`,
    later.length > 0 && `### Since then\n\n${bullets(later.map(({ text }) => text))}`,
    accept.length > 0 && `### Acceptance criteria\n\n${bullets(accept)}`,
    `<sub>layby task \`${id}\`, developed by \`${developer}\` and reviewed by \`${reviewer}\` at ${task.head}.</sub>`,
  );
}

export const reviewComment = ({ head, profile, verdict, summary, findings }: Task['reviews'][number]): string =>
  paragraphs(
    verdict === 'approved'
      ? `**The reviewing agent \`${profile}\` approved ${head}.**`
      : `**The reviewing agent \`${profile}\` asked for changes to ${head}, and a person accepted it as it is.**`,
    asPlainMarkdown(summary),
    bullets(findings.map(findingText)),
  );

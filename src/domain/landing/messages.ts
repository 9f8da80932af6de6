// The messages of the commits that a landing makes.
import type { Task } from '../task/task';
import { oneLine } from '../text';

/** It begins as git's own do, which commit linters pass over. */
export const mergeMessage = ({ branch, title }: Task): string => `Merge branch '${branch}'\n\n${oneLine(title, 200)}\n`;

/** The work's own messages, which the repository's hooks have accepted. The first gives the subject. */
export function squashMessage({ title }: Task, [first = oneLine(title, 100), ...later]: string[]): string {
  const subject = `${first.split('\n')[0]}\n`;
  const others = later.map((message) => (message.startsWith(subject) ? message.slice(subject.length) : message));
  return `${[first, ...others]
    .map((message) => message.trim())
    .filter(Boolean)
    .join('\n\n')}\n`;
}

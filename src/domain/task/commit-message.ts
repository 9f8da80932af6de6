// The messages of layby's own commits.
import { clip, oneLine, plain } from '../text';
import type { Task } from './task';

type Subject = Pick<Task, 'id' | 'title' | 'round'>;

const SAVE_PREFIX = 'Unfinished: ';
const WIDTH = 72;
const LONGEST_BODY = 4000;

const footerOf = ({ id, round }: Subject): string => `Round ${round} of the layby task ${id}.`;

/** For a commit that only keeps work from being lost. It is folded into a later one. */
export const saveMessage = (task: Subject): string =>
  `${SAVE_PREFIX}${oneLine(task.title, 100)}\n\n${footerOf(task)}\n`;

export const isSave = (message: string): boolean =>
  message.startsWith(SAVE_PREFIX) && / of the layby task \w+\./.test(message);

/** Commit hooks often limit the length of a line. */
const wrap = (text: string): string =>
  text.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) +(?=\\S)`, 'gm'), '$1\n');

export function commitMessage(task: Subject, subject: string, explanation: string): string {
  const body = wrap(clip(plain(explanation).trim(), LONGEST_BODY));
  return `${[oneLine(subject, 100), body, footerOf(task)].filter(Boolean).join('\n\n')}\n`;
}

/**
 * The messages for a developer's uncommitted work, best first; a hook may refuse one. Its explanation can begin with
 * a subject of its own, which describes a later commit better than the task's title does.
 */
export function messagesFor(task: Subject, explanation: string, isFirstCommit: boolean): string[] {
  const underTitle = commitMessage(task, task.title, explanation);
  const [firstLine = '', ...rest] = explanation.trim().split('\n');
  if (!firstLine || firstLine.length > WIDTH) return [underTitle];
  const underOwn = commitMessage(task, firstLine.replace(/\.$/, ''), rest.join('\n'));
  return isFirstCommit || rest[0] !== '' ? [underTitle, underOwn] : [underOwn, underTitle];
}

import { type Note, unreadNotes } from '../../domain/task/notes';
import type { Task } from '../../domain/task/task';
import { localTime } from '../../domain/time';
import { indent, paint } from '../terminal';

function renderNote({ text, by, at, number, heard_at }: Note): string {
  const heard = heard_at === null ? 'not read yet' : heard_at && `heard ${localTime(heard_at)}`;
  const head = [number && `Note ${number}`, at && localTime(at), by && `by ${by}`, heard].filter(Boolean).join(', ');
  return head ? `${paint('dim', head)}\n${indent(text)}` : text;
}

export const renderNotes = ({ notes = [] }: Task): string => notes.map(renderNote).join('\n');

/** When the note that was just stored will be read. */
export function whenHeard(task: Task, now: boolean): string {
  const { action, running, status, waiting } = task;
  const agent = status === 'planning' ? 'planner' : 'developer';
  if (unreadNotes(task).length === 0) return `The ${agent} has it.`;
  if (action) return 'The task waits for you; its agent reads the note when it goes on.';
  if (waiting?.reason === 'condition' && !now)
    return 'Its agent reads the note when its wait is over; a note with --now ends the wait.';
  if (running?.kind === 'developer' && !now) return 'The developer hears it at its next step.';
  if (['check', 'baseline', 'reviewer'].includes(running?.kind ?? ''))
    return `The work goes back to the developer with it after the ${running?.kind === 'reviewer' ? 'review' : 'check'}.`;
  return `The ${agent}'s next turn starts with it.`;
}

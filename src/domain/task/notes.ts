// What people have told a task's agents.

import type { Failure } from '../errors';
import { notAllowed } from '../requests';
import { clip } from '../text';
import { iso } from '../time';
import type { Question } from '../wait/question';
import type { Stage, TaskState } from './state';
import type { Task } from './task';

export interface Note {
  text: string;
  by?: string;
  at?: string;
  /** The question that it answers. */
  question_id?: string;
  /** Only for `task say`: its place among the task's others, and when an agent was given it. */
  number?: number;
  heard_at?: string | null;
  /** Until it is read, the agent's waits are cut short. */
  now?: boolean;
  /** The conversation that finished a turn with it, and so is not told again. */
  heard_in?: string;
}

export type SaidNote = Note & Required<Pick<Note, 'by' | 'number'>>;

export interface Hearing {
  number: number;
  at: string;
}

/** The task's signals: a list of `Hearing`, and a `Question` whose answer the agent got within its turn. */
export const [NOTES_HEARD, ANSWER_READ] = ['notes_heard', 'answer_read'];

// Twenty of the longest notes. It keeps a task's state inside one payload.
const KEPT = { characters: 400_000, notes: 500 };
// Well within that, so that no note is dropped before it has been read.
const MOST_UNREAD = { characters: 200_000, notes: 100 };

const exceeds = (notes: Note[], most: typeof KEPT): boolean =>
  notes.length > most.notes || notes.reduce((sum, { text }) => sum + text.length, 0) > most.characters;

/** Keeps a person's note for every later prompt. A developer that had finished runs again to read it. */
export function addNote(state: TaskState, text: string, more: Omit<Note, 'text' | 'at'> = {}): void {
  const notes = [...(state.task.notes ?? []), { text, at: iso(), ...more }];
  while (exceeds(notes, KEPT)) notes.shift();
  state.task.notes = notes;
  state.awaitsCommit = false;
}

export const answerPrefix = (question: string): string => `Asked "${clip(question, 500)}", they answered: `;

/** Keeps an answer as a note, once however often it is read. */
export function addAnswer(state: TaskState, { id, text, answer }: Pick<Question, 'id' | 'text' | 'answer'>): void {
  if (!answer || state.task.notes?.some(({ question_id }) => question_id === id)) return;
  addNote(state, answerPrefix(text) + answer.text, { by: answer.by, question_id: id });
}

export const unreadNotes = ({ notes = [] }: Pick<Task, 'notes'>): SaidNote[] =>
  notes.filter((note): note is SaidNote => note.heard_at === null);

export const nextNoteNumber = ({ notes = [] }: Pick<Task, 'notes'>): number =>
  (notes.findLast(({ number }) => number)?.number ?? 0) + 1;

export const refuseNote = (task: Task, text: string): Failure | undefined =>
  exceeds([...unreadNotes(task), { text }], MOST_UNREAD)
    ? notAllowed(
        `The task ${task.id} holds at most ${MOST_UNREAD.notes} unread notes, of ${MOST_UNREAD.characters} characters in all. Wait until these have been read.`,
        `layby task show ${task.id}`,
      )
    : undefined;

/** The texts for a prompt. `conversation` is the one that it resumes. */
export function notesForPrompt({ notes = [] }: Task, conversation?: string): { notes: string[]; newNotes: string[] } {
  const known = notes.filter(({ heard_at, heard_in }) => heard_at !== null && (!heard_in || heard_in !== conversation));
  return { notes: known.map(({ text }) => text), newNotes: unreadNotes({ notes }).map(({ text }) => text) };
}

/** Whether the next agent to run in this stage acts on notes. In any other, the work must go back for them. */
export const readsNotes = (stage: Stage): boolean => stage === 'plan' || stage === 'develop';

/** A note as a running agent is given it, in pieces that each hold at most `size` of its characters. */
export function noteMessages({ text, number, by }: SaidNote, size: number): string[] {
  const pieces = [''];
  for (const character of text) {
    if (`${pieces.at(-1)}`.length + character.length > size) pieces.push('');
    pieces[pieces.length - 1] += character;
  }
  return pieces.map((piece, index) => {
    const part = pieces.length > 1 ? `, part ${index + 1} of ${pieces.length}` : '';
    return `Note ${number}${part}, from ${clip(by, 60)}, who is in charge of this task. Act on it now; it overrules earlier instructions:\n\n${piece}`;
  });
}

import { addNote, nextNoteNumber, notesForPrompt, refuseNote, unreadNotes } from '../../../src/domain/task/notes';

test('a conversation is not told again what it has heard, and any other is told everything', () => {
  const notes = [
    { text: 'At a resume' },
    { text: 'Heard', number: 1, heard_at: 'then', heard_in: 'one' },
    { text: 'Heard in a run that was killed', number: 2, heard_at: 'then' },
    { text: 'New', number: 3, heard_at: null },
  ];
  expect(notesForPrompt({ notes }, 'one')).toEqual({ notes: [notes[0].text, notes[2].text], newNotes: ['New'] });
  for (const conversation of ['two', undefined]) expect(notesForPrompt({ notes }, conversation).notes).toHaveLength(3);
});

test.each([
  [1, 100],
  [20_000, 10],
])('notes of %d characters are refused after %d unread ones, and only old ones are dropped for room', (size, most) => {
  const [state, text] = [{ task: { id: 'x' } }, 'x'.repeat(size)];
  for (let count = 0; count < 600; count++) addNote(state, text);
  while (!refuseNote(state.task, text)) addNote(state, text, { number: nextNoteNumber(state.task), heard_at: null });
  expect(unreadNotes(state.task).map(({ number }) => number)).toEqual(Array.from({ length: most }, (_, n) => n + 1));
  expect(state.task.notes).toHaveLength(size === 1 ? 500 : 20);
});

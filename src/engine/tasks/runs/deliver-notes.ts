// Carries notes from a task's record to its running agent, and tells the task when each was heard. All that it knows
// is in the record and the mailbox, so a new daemon goes on where the last one stopped.

import { runtimes } from '../../../adapters/agents/runtimes';
import type { RunReport } from '../../../domain/agent/agent';
import { workflowIdOf } from '../../../domain/records';
import { type Hearing, NOTES_HEARD, noteMessages, type SaidNote, unreadNotes } from '../../../domain/task/notes';
import { iso } from '../../../domain/time';
import { mailboxSize, postNote, takenAt } from '../../../home/mailbox';
import { runDir } from '../../../home/task-files';
import { log } from '../../../system/log';
import type { Engine } from '../../engine';
import { readRunFacts } from './runs';

const LOOK_EVERY_MS = 250;

export interface NotedRun {
  task: string;
  run: string;
  /** The numbers of the unread notes that its prompt has. */
  promptNotes?: number[];
}

/** Delivers notes for as long as `watch` takes, which calls back when the model first answers. */
export async function deliverNotesDuring(
  { view, workflows }: Engine,
  { task, run, promptNotes = [] }: NotedRun,
  watch: (onReply: () => void) => Promise<RunReport>,
): Promise<RunReport> {
  const [dir, workflowId] = [runDir(task, run), workflowIdOf('task', task)];
  const [size, facts] = [mailboxSize(dir), readRunFacts(dir)];
  // A program's output may never show an answer.
  let promptReadAt = runtimes[facts?.runtime ?? 'command'].progress ? undefined : iso();
  const pieceCounts = new Map<number, number>();
  const told = new Set<number>();

  function heardAt(note: SaidNote): string | undefined {
    if (promptNotes.includes(note.number)) return promptReadAt;
    if (!size) return undefined;
    if (!pieceCounts.has(note.number)) {
      const pieces = noteMessages(note, size);
      if (note.heard_at === null) postNote(dir, note.number, pieces);
      pieceCounts.set(note.number, pieces.length);
    }
    return takenAt(dir, note.number, pieceCounts.get(note.number) as number);
  }

  const hearingsOf = (notes: SaidNote[]): Hearing[] =>
    notes.flatMap((note) => {
      const at = heardAt(note);
      return at ? { number: note.number, at } : [];
    });

  function look(): void {
    try {
      const news = hearingsOf(unreadNotes(view.get('task', task) ?? {}).filter(({ number }) => !told.has(number)));
      if (news.length === 0) return;
      for (const { number } of news) told.add(number);
      // If this is lost, the report says the same.
      workflows.signalIfOpen(workflowId, NOTES_HEARD, news).catch(() => {});
    } catch (error) {
      log(`could not deliver a note to ${task}`, error);
    }
  }

  const [unsubscribe, timer] = [view.on(workflowId, look), setInterval(look, LOOK_EVERY_MS)];
  try {
    look();
    const report = await watch(() => {
      promptReadAt ??= iso();
    });
    if (report.stop === 'finished') promptReadAt ??= iso();
    const said = view.get('task', task)?.notes?.filter((note): note is SaidNote => note.number !== undefined) ?? [];
    const fromPrompt = promptNotes.flatMap((number) => (promptReadAt ? { number, at: promptReadAt } : []));
    const fromMailbox = hearingsOf(said.filter(({ number }) => !promptNotes.includes(number)));
    return { ...report, heard: [...fromPrompt, ...fromMailbox] };
  } finally {
    unsubscribe();
    clearInterval(timer);
  }
}

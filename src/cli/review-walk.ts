// `layby review` on a terminal: one task at a time, and what to do with it.

import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { call } from '../client/call';
import { LaybyError } from '../domain/errors';
import type { ReviewItem } from '../domain/landing/review';
import { Interrupted } from './action';
import { renderReviewItem } from './render/review';
import { paint, print, styled } from './terminal';

const PROMPT = '[d]iff, [l]and, [r]evise, dro[p], [s]kip, [q]uit? ';
const CHOICES = { diff: 'd', land: 'l', revise: 'r', drop: 'p', skip: 's', quit: 'q' } as const;
type Choice = keyof typeof CHOICES;

/** Lines that are typed ahead are kept. `ask` gives undefined at the end of the input. */
function openPrompt(): { ask(question: string): Promise<string | undefined>; close(): void } {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const lines = terminal[Symbol.asyncIterator]();
  let [isInterrupted, isClosed] = [false, false];
  terminal.on('close', () => {
    isClosed = true;
  });
  terminal.on('SIGINT', () => {
    isInterrupted = true;
    terminal.close();
  });
  return {
    async ask(question) {
      terminal.setPrompt(question);
      if (!isClosed) terminal.prompt();
      const { value } = await lines.next();
      if (isInterrupted) throw new Interrupted('SIGINT');
      return (value as string | undefined)?.trim();
    },
    close: () => terminal.close(),
  };
}

function paintDiffLine(line: string): string {
  if (/^(diff |\+\+\+ |--- )/.test(line)) return paint('bold', line);
  const style = ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line[0] as '+'];
  return style ? paint(style, line) : line;
}

async function showDiff(id: string): Promise<void> {
  const { diff, truncated } = await call('task diff', { id });
  const lines = diff.trimEnd().split('\n').map(paintDiffLine);
  const text = [...lines, ...(truncated ? [`… cut at 1 MB; for all of it: layby task diff ${id}`] : [])].join('\n');
  // Git has chosen the user's pager, or else one that is installed.
  const pager = spawnSync('git', ['var', 'GIT_PAGER'], { encoding: 'utf8' }).stdout?.trim() || 'cat';
  const options = { shell: true, input: `${styled(1, text)}\n`, env: { LESS: 'FRX', ...process.env } };
  if (lines.length < process.stdout.rows || spawnSync(pager, { ...options, stdio: ['pipe', 1, 2] }).status === 127)
    print(text);
}

async function decide({ id }: ReviewItem, { ask }: ReturnType<typeof openPrompt>): Promise<Choice> {
  for (;;) {
    const typed = (await ask(PROMPT))?.toLowerCase() ?? 'quit';
    const [choice] = Object.entries(CHOICES).find((names) => names.includes(typed)) ?? [];
    if (choice === 'diff') await showDiff(id);
    else if (choice === 'revise') {
      const note = await ask('What should change? ');
      if (!note) continue;
      await call('task reopen', { id, note });
      print(`Sent ${id} back to its developer.`);
      return choice;
    } else if (choice === 'drop') {
      const { task } = await call('task drop', { id });
      print(`Dropped ${id}; its branch ${task.branch} stays.`);
      return choice;
    } else if (choice) return choice as Choice;
  }
}

/** Returns the tasks to land. They go together at the end, and so share one check. */
export async function walkThrough(items: ReviewItem[], withRepo: boolean): Promise<string[]> {
  const [prompt, toLand] = [openPrompt(), [] as string[]];
  try {
    for (const [index, item] of items.entries()) {
      print(
        `\n${paint('dim', `${index + 1} of ${items.length}`)}  ${renderReviewItem(item, { whole: true, withRepo })}\n`,
      );
      const choice = await decide(item, prompt).catch((error) =>
        // One task that somebody else has dealt with must not cost the choices made so far.
        error instanceof LaybyError ? print(paint('red', error.message), 2) : Promise.reject(error),
      );
      if (choice === 'quit') break;
      if (choice === 'land') toLand.push(item.id);
    }
  } finally {
    prompt.close();
  }
  return toLand;
}

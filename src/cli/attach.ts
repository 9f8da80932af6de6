// The terminal's side of `task attach`.

import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { call } from '../client/call';
import { LaybyError } from '../domain/errors';
import { handBackAnswer } from '../domain/task/attachment';
import { shellQuote } from '../domain/text';
import { refuseInsideTask } from '../home/inside-task';
import type { Reply } from './action';
import { gateCommand } from './gated-command';
import { nextFor, renderTaskState } from './render/tasks';
import { print, write } from './terminal';
import { waitFor } from './waiting';

// The process is there before its command is known, so that the attachment can follow it from the start.
const RUN_SESSION = ['/bin/sh', '-c', 'eval "unset LAYBY_SESSION; $LAYBY_SESSION"'];
const SHELL_NAME = /^[A-Za-z_]\w*$/;

/** Aborted by a signal that means that the person has gone. */
function untilSignal(...signals: NodeJS.Signals[]): AbortSignal {
  const controller = new AbortController();
  for (const signal of signals) process.on(signal, () => controller.abort());
  return controller.signal;
}

/** Only a line that was typed says yes; the end of the input, as from a closed terminal, says no. */
async function confirm(question: string, gone: AbortSignal): Promise<boolean> {
  const signal = AbortSignal.any([gone, untilSignal('SIGINT')]);
  write(2, `${question} [Y/n] `);
  for await (const line of createInterface({ input: process.stdin, signal })) {
    if (/^\s*(y|yes|n|no)?\s*$/i.test(line)) return !/n/i.test(line);
    write(2, 'Type y or n: ');
  }
  write(2, '\n');
  return false;
}

export async function attachTerminal(id: string, shell: boolean): Promise<Reply> {
  refuseInsideTask('task attach');
  if (!shell && !isatty(0))
    throw new LaybyError('invalid', 'A conversation needs a terminal, and standard input is none.', {
      recovery: `layby task say ${shellQuote(id)} "…"`,
    });
  const session = gateCommand(RUN_SESSION, {});
  const { task_id, task, attachment, path, argv, env } = await waitFor((options) =>
    call('task enter', { id, shell, pid: session.pid }, options),
  );
  print(`${task_id} stands still until you leave ${shell ? `this shell, in ${path}` : 'its conversation'}.`, 2);

  const gone = untilSignal('SIGHUP', 'SIGTERM');
  const exit_code = await session.run({
    ...Object.fromEntries(Object.entries(env).filter(([name]) => SHELL_NAME.test(name))),
    LAYBY_SESSION: `cd ${shellQuote(path)} && exec ${argv.map(shellQuote).join(' ')}`,
  });
  const mayAsk = isatty(0) && !gone.aborted && handBackAnswer(task) !== undefined;
  const hand_back = mayAsk && (await confirm(`Hand ${task_id} back to its agents?`, gone).catch(() => false));
  const left = await call('task detach', { id: task_id, attachment, hand_back });
  const done = left.handed_back ? 'Handed back' : 'Left';
  return {
    fields: { ...left, exit_code },
    text: () => `${done} ${task_id}: ${renderTaskState(left.task)}\n${nextFor(left.task)}`,
    afterOutput: true,
  };
}

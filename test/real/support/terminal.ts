// The CLI on a pseudo-terminal, through `script`.
import { spawn } from 'node:child_process';
import { plain, shellQuote } from '../../../src/domain/text';
import { CLI, until, type World } from '../../support/world';

export function onTerminal(world: World, args: string[], env: Record<string, string> = {}) {
  const command = `stty rows 50 cols 160; exec ${[process.execPath, CLI, ...args].map(shellQuote).join(' ')}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    cwd: world.repo,
    env: { ...world.env, TERM: 'xterm-256color', SHELL: '/bin/sh', ...env },
  });
  let output = '';
  child.stdin.on('error', () => {});
  child.stdout.setEncoding('utf8').on('data', (text) => {
    output += text;
    // A full-screen program waits to be told where the cursor is.
    if (text.includes('\u001b[6n')) child.stdin.write('\u001b[1;1R');
  });
  // Such programs move the cursor in place of printing a space.
  const squeezed = (text: string) => plain(text).replace(/\s/g, '');
  return {
    child,
    done: new Promise((resolve) => child.on('close', resolve)),
    type: (keys: string) => child.stdin.write(keys),
    /** Keys that come too fast are taken for a paste, in which Enter is only a new line. This one has a marked end. */
    paste: (text: string) => child.stdin.write(`\u001b[200~${text}\u001b[201~`),
    /** Waits for this text, and forgets all that has been printed up to then. */
    async shows(text: string) {
      await until(
        () => squeezed(output).includes(squeezed(text)),
        () => `"${text}" in:\n${plain(output).slice(-3000)}`,
      );
      output = '';
    },
  };
}

// A recorded run inside a sandbox. The command stays in the sandbox, which cannot write to the home,
// so this process runs it and passes its output to the daemon.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { call } from '../client/call';
import type { Input } from '../operations';
import type { RunReceipt } from '../operations/runs';
import { exitCodeOf } from './action';
import { print, write } from './terminal';

const MAX_REPORT_BYTES = 2 ** 20;

export async function relayRun(request: Input<'run relay'>): Promise<RunReceipt> {
  const { run_id: id, argv, cwd, env } = await call('run relay', request);
  print(`Recorded as the run ${id}.`, 2);
  const child = spawn('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', ...argv], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const exited = once(child, 'exit') as Promise<[number | null, NodeJS.Signals | null]>;

  let offset = 0;
  const report = (bytes: Buffer, exit_code?: number): Promise<RunReceipt> => {
    const input = { id, offset, base64: bytes.toString('base64'), exit_code };
    offset += bytes.length;
    return call('run report', input, { deadline: Number.POSITIVE_INFINITY });
  };
  // Only one report is in flight. The command's output is paused while too much is buffered for the next.
  let waiting: Buffer[] = [];
  let sending = Promise.resolve();
  const send = async (): Promise<void> => {
    const bytes = Buffer.concat(waiting);
    waiting = [];
    child.stdout.resume();
    await report(bytes);
  };
  child.stdout.on('data', (chunk: Buffer) => {
    write(1, chunk);
    if (waiting.push(chunk) === 1) sending = sending.then(send);
    if (waiting.reduce((size, { length }) => size + length, 0) > MAX_REPORT_BYTES) child.stdout.pause();
  });

  const closed = once(child.stdout, 'close');
  const [code, signal] = await exited;
  await sending;
  // Something that the command left running may keep the pipe open for ever.
  await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 500))]);
  child.stdout.destroy();
  await sending;
  return report(Buffer.alloc(0), signal ? exitCodeOf(signal) : (code ?? 1));
}

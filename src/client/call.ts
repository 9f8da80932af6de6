import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { onLines, type SocketRequest, type SocketResponse, sendLine } from '../daemon/protocol';
import type { Caller, Outage, Progress } from '../domain/caller';
import { LaybyError } from '../domain/errors';
import type { Env } from '../domain/process';
import type { Input, OperationName, Output } from '../operations';
import { BUILD } from '../system/build';
import { homeOf, socketPath } from '../system/paths';
import { pidSpaceOf } from '../system/processes/pid-space';
import { markInDoubt } from './in-doubt';
import type { Starter } from './starter';

export interface CallOptions extends Pick<Caller, 'typed'> {
  cwd?: string;
  env?: Env;
  /** The request id. Reuse it to repeat a call without repeating its effect. */
  request?: string;
  /** False: fail with `DAEMON_NOT_RUNNING` and start no daemon. */
  start?: boolean;
  /**
   * Marks a call that waits: it keeps retrying through any outage, and a `layby stop`, until this time. Other calls
   * give up on an outage after a short while.
   */
  deadline?: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

// Long enough for a first start, which may have to install Temporal.
const START_TIMEOUT_MS = 600_000;
const ANSWER_TIMEOUT_MS = 120_000;
/** After its deadline, how long a waiter still tries to have its place held. */
const GRACE_MS = 5000;

// Loading node:crypto would slow every command by a tenth, and ids only need to be unique.
export const newRequestId = (): string =>
  Array.from({ length: 20 }, () => Math.floor(Math.random() * 16).toString(16)).join('');

/** Calls an operation, starting the daemon if need be and repeating the call if the connection is lost. */
export function call<N extends OperationName>(
  operation: N,
  input: Input<N>,
  options: CallOptions = {},
): Promise<Output<N>> {
  const { request = newRequestId() } = options;
  let inDoubt = false;
  const onAnswer = (answer: CallOutcome): void => {
    inDoubt ||= mayHaveApplied(answer);
  };
  return repeatUntilAnswered(operation, input, { ...options, request }, onAnswer).catch((error) => {
    throw inDoubt ? markInDoubt(error, operation, input, request) : error;
  });
}

/** Whether the daemon may have acted on this attempt. A call to a silent host is usually refused before it is sent. */
function mayHaveApplied(answer: CallOutcome): boolean {
  if (typeof answer === 'string') return answer !== 'absent';
  if ('result' in answer) return false;
  const { code, fields } = answer.failure;
  return code === 'HOST_SILENT' ? fields?.may_still_apply === true : code !== 'DISK_FULL';
}

async function repeatUntilAnswered<N extends OperationName>(
  operation: N,
  input: Input<N>,
  options: CallOptions & { request: string },
  onAnswer: (answer: CallOutcome) => void,
): Promise<Output<N>> {
  const { cwd = process.cwd(), env = process.env as Env, request, start = true, signal } = options;
  let { deadline } = options;
  const home = homeOf(env);
  const caller: Caller = {
    request,
    cwd,
    env,
    typed: options.typed,
    pid: process.pid,
    pidSpace: pidSpaceOf('self'),
    startedAt: Date.now(),
    outages: [],
  };
  const message: SocketRequest = { operation, input, caller, build: start ? BUILD : undefined };
  let starter: Starter | undefined;
  let outage: Outage | undefined;

  for (;;) {
    const answer = await exchange(socketPath(home), message, { ...options, deadline, onProgress }, () => {
      if (outage) outage.to = new Date().toISOString();
      outage = undefined;
    });
    onAnswer(answer);
    if (typeof answer === 'object') {
      if ('result' in answer) return answer.result as Output<N>;
      const { kind, code } = answer.failure;
      if (code !== 'DAEMON_ENDING' && (kind !== 'unreachable' || code === 'HOST_SILENT' || deadline === undefined))
        throw LaybyError.from(answer.failure);
    }
    if (!start)
      throw new LaybyError('unreachable', 'The daemon is not running.', {
        code: 'DAEMON_NOT_RUNNING',
        recovery: 'layby start',
      });
    if (answer !== 'absent' && !outage) {
      outage = { source: 'daemon', from: new Date().toISOString() };
      caller.outages = [...caller.outages.slice(-4), outage];
      options.onProgress?.({ text: 'The daemon is away; waiting for it.' });
    }

    const everConnected = caller.outages.length > 0;
    const stopped = everConnected && existsSync(join(home, 'stopped'));
    const givenUp =
      deadline === undefined
        ? stopped || Date.now() > caller.startedAt + START_TIMEOUT_MS
        : everConnected && Date.now() > deadline + GRACE_MS;
    if (givenUp || (answer === 'silent' && deadline === undefined)) {
      const fields = everConnected ? { incident: { outages: caller.outages } } : {};
      throw new LaybyError('unreachable', 'The daemon does not answer.', {
        code: 'DAEMON_UNREACHABLE',
        recovery: 'layby start',
        fields,
      });
    }
    if (!stopped) {
      starter ??= new (await import('./starter')).Starter(home, env);
      try {
        starter.ensure();
      } catch (error) {
        // A waiter keeps its place through a daemon that cannot start yet, for instance on a full disk.
        if (deadline === undefined || !everConnected) throw error;
        await pause(2000);
      }
    }
    await pause(stopped ? 250 : 20);
  }

  function onProgress(progress: Progress): void {
    if (progress.patience_ms) deadline = Math.max(deadline ?? 0, Date.now() + progress.patience_ms);
    options.onProgress?.(progress);
  }

  function pause(ms: number): Promise<void> {
    signal?.throwIfAborted();
    return new Promise((resolve) => setTimeout(resolve, ms));
  }
}

type CallOutcome = Exclude<SocketResponse, { progress: Progress }> | 'absent' | 'lost' | 'silent';

/** The daemon may well be running, and another could be reached no better. */
function socketBlocked(path: string, code: string): LaybyError {
  const cause = code === 'EPERM' ? 'A sandbox blocks' : 'A sandbox or a file permission blocks';
  const message = `${cause} layby's socket, ${path} (${code}), so the daemon cannot be asked. Run this command outside the sandbox, or use layby's MCP tools, which "layby mcp install" adds from your own shell.`;
  return new LaybyError('unreachable', message, { code: 'SOCKET_BLOCKED' });
}

function exchange(
  path: string,
  request: SocketRequest,
  { signal, onProgress, deadline, start }: CallOptions,
  onConnect: () => void,
): Promise<CallOutcome> {
  return new Promise<CallOutcome>((resolve, reject) => {
    signal?.throwIfAborted();
    let answer: CallOutcome = 'absent';
    const socket = connect(path, () => {
      answer = 'lost';
      onConnect();
      sendLine(socket, request);
    });
    const finish = (final: CallOutcome): void => {
      answer = final;
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      socket.destroy();
      resolve(answer);
    };
    const abort = (): void => {
      reject(signal?.reason);
      finish(answer);
    };
    // A frozen daemon keeps its socket open but never answers.
    const defaultTimeoutMs = start === false ? 10_000 : ANSWER_TIMEOUT_MS;
    const timeoutMs = deadline === undefined ? defaultTimeoutMs : Math.max(deadline - Date.now(), 0) + 6 * GRACE_MS;
    const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => finish('silent'), Math.min(ms, 2 ** 31 - 1));
    let timer = giveUpIn(timeoutMs);
    signal?.addEventListener('abort', abort);
    socket.on('close', () => finish(answer));
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (answer === 'absent' && (code === 'EPERM' || code === 'EACCES')) reject(socketBlocked(path, code));
    });
    onLines(socket, (line) => {
      const response = JSON.parse(line) as SocketResponse;
      if (!('progress' in response)) return finish(response);
      if ((response.progress.patience_ms ?? 0) > timeoutMs) {
        clearTimeout(timer);
        timer = giveUpIn(response.progress.patience_ms ?? 0);
      }
      onProgress?.(response.progress);
    });
  });
}

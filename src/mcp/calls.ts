// A client times a tool out after a minute or so, but a wait can last days. So the call keeps running in this process,
// keeping its place, and the client gets a handle with which to resume it.
import { newRequestId } from '../client/call';
import { callTool } from '../client/call-tool';
import { failureReceipt, type Receipt, receiptOf } from '../client/receipt';
import type { Progress } from '../domain/caller';
import { LaybyError, toFailure } from '../domain/errors';
import type { Tool } from '../operations/catalog';

export const KEEP_WAITING = 'keep_waiting';

/** Beyond this many, uncollected results are dropped, oldest first. */
const MAX_UNCOLLECTED = 1000;

interface OpenCall {
  handle: string;
  command: string;
  /** The same for a repeat of the call. */
  key: string;
  answer: Promise<Receipt>;
  answered: boolean;
  lastProgress: Progress;
  listeners: Set<Listener>;
  abortController: AbortController;
}

/** One pending request from the client. */
export interface Listener {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export class Calls {
  private readonly open = new Map<string, OpenCall>();

  constructor(private readonly patienceMs: number) {}

  /** Makes a call. A repeat of a call that is still waiting joins it, instead of taking a second place in line. */
  make(tool: Tool, input: object, cwd: string, listener: Listener): Promise<Receipt> {
    const key = JSON.stringify([tool.name, cwd, Object.entries(input).sort()]);
    const earlier = tool.waits ? [...this.open.values()].filter((open) => open.key === key) : [];
    const same = earlier.find(({ answered }) => !answered);
    if (same) return this.awaitResult(same, listener);
    // Restart an uncollected wait from its old cursor: it finds its message again and reports no stale state.
    const uncollectedWait = tool.operation === 'wait' ? earlier[0] : undefined;
    if (uncollectedWait) this.open.delete(uncollectedWait.handle);
    const fullInput = uncollectedWait ? { since: uncollectedWait.lastProgress.next_cursor, ...input } : input;
    return this.awaitResult(this.begin(tool, fullInput, cwd, key), listener);
  }

  resume(handle: string, listener: Listener): Promise<Receipt> {
    const open = this.open.get(handle);
    if (open) return this.awaitResult(open, listener);
    throw new LaybyError('not_found', `No call has the handle "${handle}": it was answered, or this server is new.`, {
      recovery: 'repeat the first call; it takes up its place again',
    });
  }

  private begin(tool: Tool, input: object, cwd: string, key: string): OpenCall {
    const { operation: command } = tool;
    const [handle, abortController] = [newRequestId(), new AbortController()];
    const onProgress = (progress: Progress): void => {
      open.lastProgress = progress;
      for (const listener of open.listeners) listener.onProgress(progress);
    };
    const answer = callTool(tool, input, { cwd, request: handle, signal: abortController.signal, onProgress })
      .then((fields) => receiptOf(command, fields))
      .catch((error) => failureReceipt(command, toFailure(error)))
      .finally(() => {
        open.answered = true;
      });
    const open: OpenCall = {
      handle,
      command,
      key,
      answer,
      answered: false,
      lastProgress: {},
      listeners: new Set(),
      abortController,
    };
    this.open.set(handle, open);
    const uncollected = [...this.open.values()].filter(({ answered }) => answered);
    for (const old of uncollected.slice(0, -MAX_UNCOLLECTED)) this.open.delete(old.handle);
    return open;
  }

  private async awaitResult(open: OpenCall, listener: Listener): Promise<Receipt> {
    const { handle, command, listeners } = open;
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.patienceMs);
      listener.signal.addEventListener('abort', () => resolve(undefined));
    });
    listeners.add(listener);
    const answer = await Promise.race([open.answer, timeout]);
    listeners.delete(listener);
    clearTimeout(timer);

    // Nobody would learn of a grant to a cancelled call. Disconnecting makes the daemon hold the place instead.
    const abandoned = listener.signal.aborted && listeners.size === 0;
    if (abandoned) open.abortController.abort();
    if (answer || abandoned) this.open.delete(handle);
    const { text: progress, patience_ms: _, ...fields } = open.lastProgress;
    const recovery = `call ${KEEP_WAITING} with this handle; the call goes on meanwhile and keeps its place`;
    return (
      answer ?? receiptOf(command, { ...fields, outcome: 'queued', code: 'STILL_WAITING', handle, progress, recovery })
    );
  }
}

// A client gives up on a tool after a minute or so, and a wait can last days. So a call runs on in this process,
// keeping its place, while the client is given a handle to come back with.
import { newRequestId } from '../client/call';
import { callTool } from '../client/call-tool';
import { failureReceipt, type Receipt, receiptOf } from '../client/receipt';
import type { Progress } from '../domain/caller';
import { LaybyError, toFailure } from '../domain/errors';
import type { Tool } from '../operations/catalog';

export const KEEP_WAITING = 'keep_waiting';

/** Answers that nobody came back for are forgotten, oldest first, beyond this many. */
const MOST_UNCOLLECTED = 1000;

interface OpenCall {
  handle: string;
  command: string;
  /** The same for a repeat of the call. */
  key: string;
  answer: Promise<Receipt>;
  answered: boolean;
  news: Progress;
  listeners: Set<Listener>;
  stopper: AbortController;
}

/** One request of the client's, for as long as it waits for its answer. */
export interface Listener {
  signal: AbortSignal;
  onProgress(news: Progress): void;
}

export class Calls {
  private readonly open = new Map<string, OpenCall>();

  constructor(private readonly patienceMs: number) {}

  /** Makes a call. A repeat of one that still waits joins it, and takes no second place. */
  make(tool: Tool, input: object, cwd: string, listener: Listener): Promise<Receipt> {
    const key = JSON.stringify([tool.name, cwd, Object.entries(input).sort()]);
    const earlier = tool.waits ? [...this.open.values()].filter((open) => open.key === key) : [];
    const same = earlier.find(({ answered }) => !answered);
    if (same) return this.attend(same, listener);
    // A wait that ended unheard starts again from its old cursor: its message is found again, and no stale state is told.
    const unheard = tool.operation === 'wait' ? earlier[0] : undefined;
    if (unheard) this.open.delete(unheard.handle);
    const whole = unheard ? { since: unheard.news.next_cursor, ...input } : input;
    return this.attend(this.begin(tool, whole, cwd, key), listener);
  }

  resume(handle: string, listener: Listener): Promise<Receipt> {
    const open = this.open.get(handle);
    if (open) return this.attend(open, listener);
    throw new LaybyError('not_found', `No call has the handle "${handle}": it was answered, or this server is new.`, {
      recovery: 'repeat the first call; it takes up its place again',
    });
  }

  private begin(tool: Tool, input: object, cwd: string, key: string): OpenCall {
    const { operation: command } = tool;
    const [handle, stopper] = [newRequestId(), new AbortController()];
    const onProgress = (news: Progress): void => {
      open.news = news;
      for (const listener of open.listeners) listener.onProgress(news);
    };
    const answer = callTool(tool, input, { cwd, request: handle, signal: stopper.signal, onProgress })
      .then((fields) => receiptOf(command, fields))
      .catch((error) => failureReceipt(command, toFailure(error)))
      .finally(() => {
        open.answered = true;
      });
    const open: OpenCall = { handle, command, key, answer, answered: false, news: {}, listeners: new Set(), stopper };
    this.open.set(handle, open);
    const uncollected = [...this.open.values()].filter(({ answered }) => answered);
    for (const old of uncollected.slice(0, -MOST_UNCOLLECTED)) this.open.delete(old.handle);
    return open;
  }

  private async attend(open: OpenCall, listener: Listener): Promise<Receipt> {
    const { handle, command, listeners } = open;
    let timer: NodeJS.Timeout | undefined;
    const outOfTime = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.patienceMs);
      listener.signal.addEventListener('abort', () => resolve(undefined));
    });
    listeners.add(listener);
    const answer = await Promise.race([open.answer, outOfTime]);
    listeners.delete(listener);
    clearTimeout(timer);

    // Nobody would learn of a grant to a cancelled call. Hanging up has the daemon hold the place instead.
    const abandoned = listener.signal.aborted && listeners.size === 0;
    if (abandoned) open.stopper.abort();
    if (answer || abandoned) this.open.delete(handle);
    const { text: progress, patience_ms: _, ...fields } = open.news;
    const recovery = `call ${KEEP_WAITING} with this handle; the call goes on meanwhile and keeps its place`;
    return (
      answer ?? receiptOf(command, { ...fields, outcome: 'queued', code: 'STILL_WAITING', handle, progress, recovery })
    );
  }
}

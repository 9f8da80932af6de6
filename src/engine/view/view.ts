import { EventEmitter } from 'node:events';
import { LaybyError } from '../../domain/errors';
import { idIn, type Kind, type Records, splitWorkflowId, type Watch, workflowIdOf } from '../../domain/records';
import { log } from '../../system/log';

/** A workflow's record as Temporal has stored it. */
export interface ViewEntry<K extends Kind = Kind> {
  kind: K;
  id: string;
  seq: number;
  value: Records[K];
  watches: Watch[];
  /** Whether its workflow still runs. */
  open: boolean;
}

/** The kind is `pool` when a pool changed; `Pools` then has the new state. */
export type ViewChange = { kind: Kind | 'pool'; id: string };

const LONGEST_TIMER = 2 ** 31 - 1;
const DEADLINE_CHECK_MS = 15_000;

/** Every record, in memory. Lists read it and waiters are woken by it, so neither asks Temporal anything. */
export class View {
  /** Increases with each change, so that values derived from the view can be cached. */
  version = 0;
  private readonly kinds = new Map<string, Map<string, ViewEntry>>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  /** The deadline of each sleeping call, by the function that wakes it. */
  private readonly deadlines = new Map<() => void, number>();

  constructor() {
    // Node's timers pause while the machine sleeps, but deadlines are wall-clock, so check them periodically too.
    setInterval(() => {
      for (const [wake, deadline] of this.deadlines) if (deadline <= Date.now()) wake();
    }, DEADLINE_CHECK_MS).unref();
  }

  entry<K extends Kind>(kind: K, id: string): ViewEntry<K> | undefined {
    return this.kinds.get(kind)?.get(id) as ViewEntry<K> | undefined;
  }

  byWorkflowId(workflowId: string): ViewEntry | undefined {
    const { kind, id } = splitWorkflowId(workflowId);
    return this.kinds.get(kind)?.get(id);
  }

  get<K extends Kind>(kind: K, id: string): Records[K] | undefined {
    return this.entry(kind, id)?.value;
  }

  entries<K extends Kind>(kind?: K): ViewEntry<K>[] {
    const maps = kind ? [this.kinds.get(kind)] : [...this.kinds.values()];
    return maps.flatMap((map) => [...(map?.values() ?? [])]) as ViewEntry<K>[];
  }

  list<K extends Kind>(kind: K): Records[K][] {
    return this.entries(kind).map(({ value }) => value);
  }

  /** Finds a record by its id or a unique prefix of it. */
  find<K extends Kind>(kind: K, prefix: string, recovery = `layby ${kind} list`): ViewEntry<K> {
    const wanted = idIn(kind, prefix);
    const exact = this.entry(kind, prefix);
    const found = exact
      ? [exact]
      : this.entries(kind).filter(({ id }) => wanted && id.toLowerCase().startsWith(wanted));
    if (found.length > 1) {
      const ids = found.slice(0, 5).map(({ id }) => id);
      throw new LaybyError('invalid', `"${prefix}" could be ${ids.join(' or ')}; type more of the id.`, { recovery });
    }
    if (!found[0]) throw new LaybyError('not_found', `There is no ${kind} "${prefix}".`, { recovery });
    return found[0];
  }

  /** Stores an entry unless a newer one is known. */
  put(entry: ViewEntry): void {
    const known = this.entry(entry.kind, entry.id);
    if (known && (known.seq > entry.seq || (known.seq === entry.seq && (entry.open || !known.open)))) return;
    this.kinds.set(entry.kind, (this.kinds.get(entry.kind) ?? new Map()).set(entry.id, entry));
    this.announce(entry);
  }

  remove(kind: Kind, id: string): void {
    if (this.kinds.get(kind)?.delete(id)) this.announce({ kind, id });
  }

  announce({ kind, id }: ViewChange): void {
    this.version++;
    for (const topic of [workflowIdOf(kind, id), kind, '*']) this.events.emit(topic, { kind, id });
  }

  /** Subscribes to a topic: a workflow id, a kind, or `*`. Returns an unsubscribe function. */
  on(topic: string, listener: (change: ViewChange) => void): () => void {
    const guarded = (change: ViewChange): void => {
      try {
        listener(change);
      } catch (error) {
        log(`a listener to ${topic} failed`, error);
      }
    };
    this.events.on(topic, guarded);
    return () => void this.events.off(topic, guarded);
  }

  /** Calls `getValue` now and on each change in `topics`, until it returns a value. Undefined at the deadline. */
  until<T>(
    topics: string[],
    getValue: () => T | undefined,
    { signal, deadline }: { signal: AbortSignal; deadline?: number },
  ): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const cleanups: (() => void)[] = [];
      const settle = (finish: () => void): void => {
        for (const cleanup of cleanups) cleanup();
        finish();
      };
      const check = (): void => {
        try {
          signal.throwIfAborted();
          const value = getValue();
          if (value !== undefined || Date.now() >= (deadline ?? Number.POSITIVE_INFINITY)) settle(() => resolve(value));
        } catch (error) {
          settle(() => reject(error));
        }
      };
      signal.addEventListener('abort', check);
      cleanups.push(() => signal.removeEventListener('abort', check), ...topics.map((topic) => this.on(topic, check)));
      if (deadline !== undefined) {
        const timer = setTimeout(check, Math.min(deadline - Date.now() + 2, LONGEST_TIMER));
        this.deadlines.set(check, deadline);
        cleanups.push(
          () => clearTimeout(timer),
          () => this.deadlines.delete(check),
        );
      }
      check();
    });
  }
}

import { defineSearchAttributeKey } from '@temporalio/common';
import {
  makeContinueAsNewFunc,
  proxySinks,
  type Sinks,
  setCurrentDetails,
  upsertMemo,
  upsertSearchAttributes,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import {
  FIELD_PREFIX,
  type Kind,
  type RecordMemo,
  type Records,
  SEARCH_ATTRIBUTES,
  WATCH_MATCHED,
  type Watch,
  type WatchMatch,
  workflowIdOf,
} from '../../domain/records';
import { escapeMarkdown } from '../../domain/text';
import { onSignal } from './signals';

export interface ViewSinks extends Sinks {
  /** Only a hint: it fires before Temporal has stored the change, so the view reads the change back. */
  view: { changed(seq: number): void };
}

export const notifyView = (seq: number): void => proxySinks<ViewSinks>().view.changed(seq);

/** How a workflow appears in the Temporal UI. All but `summary` is stored unencrypted. */
export interface UiLabel {
  summary: string;
  status: string;
  waiting?: string;
  host?: string;
}

export function showInUi(label: UiLabel): void {
  setCurrentDetails(escapeMarkdown(label.summary));
  const changed = Object.entries(SEARCH_ATTRIBUTES)
    .map(([field, name]) => ({
      key: defineSearchAttributeKey(name, 'KEYWORD'),
      value: label[field as keyof typeof SEARCH_ATTRIBUTES] ?? null,
    }))
    .filter(({ key, value }) => (workflowInfo().typedSearchAttributes.get(key) ?? null) !== value);
  if (changed.length > 0) upsertSearchAttributes(changed);
}

export interface RecordWatch<T> {
  /** Set once the watched record has matched. */
  match?: { seq: number; value: T };
  stop(): void;
}

/** Publishes a workflow's record to the daemon's view, and lets the workflow watch other records. */
export class Publisher<T extends object> {
  private seq = (workflowInfo().memo?.record as RecordMemo | undefined)?.seq ?? 0;
  private readonly written = new Map<string, string>();
  private readonly watches = new Map<
    string,
    { watch: Watch; handle: RecordWatch<object>; onMatch?: (value: object) => void }
  >();

  constructor(
    private readonly read: () => T,
    private readonly label: (value: T) => UiLabel,
    /** Fields that are large and seldom change. */
    private readonly separateFields: (keyof T & string)[] = [],
  ) {
    onSignal<WatchMatch>(WATCH_MATCHED, ({ watch, seq, value }) => {
      const { handle, onMatch } = this.watches.get(watch) ?? {};
      if (!handle || handle.match) return;
      handle.match = { seq, value };
      onMatch?.(value);
    });
  }

  /** Call after any change; it does nothing if there was none. */
  publish(): void {
    const whole = this.read();
    const value = { ...whole };
    const memo: Record<string, unknown> = {};
    for (const field of this.separateFields) {
      delete value[field];
      // Wrapped, because null would delete the entry. JSON would turn an absent field in a list into null.
      if (this.differs(field, whole[field]))
        memo[FIELD_PREFIX + field] = whole[field] === undefined ? [] : [whole[field]];
    }
    const watches = [...this.watches.values()].map(({ watch }) => watch);
    if (!this.differs('', [value, watches]) && Object.keys(memo).length === 0) return;
    // Using the clock keeps `seq` rising when a workflow id is reused.
    this.seq = Math.max(this.seq + 1, Date.now());
    upsertMemo({ ...memo, record: { seq: this.seq, value, watches } satisfies RecordMemo });
    showInUi(this.label(whole));
    notifyView(this.seq);
  }

  /** Publishes even an unchanged record, so that the view notices that the workflow is ending. */
  publishEnd(): void {
    this.written.delete('');
    this.publish();
  }

  /** Has the daemon signal this workflow once another record matches; what is already true matches at once. */
  watch<K extends Kind>(
    kind: K,
    id: string,
    test: Omit<Watch, 'id' | 'target'>,
    onMatch?: (value: object) => void,
  ): RecordWatch<Records[K]> {
    const watch: Watch = { id: uuid4(), target: workflowIdOf(kind, id), ...test };
    const handle: RecordWatch<Records[K]> = { stop: () => void this.watches.delete(watch.id) };
    this.watches.set(watch.id, { watch, handle, onMatch });
    this.publish();
    return handle;
  }

  /** Starts a fresh history that keeps the record. */
  continueAsNew(input: unknown, taskQueue?: string): Promise<never> {
    const { memo, typedSearchAttributes } = workflowInfo();
    return makeContinueAsNewFunc({ memo, typedSearchAttributes, taskQueue })(input);
  }

  private differs(key: string, value: unknown): boolean {
    const json = JSON.stringify(value) ?? '';
    const same = this.written.get(key) === json;
    this.written.set(key, json);
    return !same;
  }
}

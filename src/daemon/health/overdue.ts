// Finds a timer that should have fired. The records say where to look, so at rest Temporal is asked nothing.
import type { temporal } from '@temporalio/proto';
import { type Kind, type Records, workflowIdOf } from '../../domain/records';
import type { Engine } from '../../engine/engine';
import { runsHere } from './probes';

const READ_MS = 10_000;

const timeOf = (text: string | null | undefined): number | undefined => (text ? Date.parse(text) : undefined);

/** When time alone should next change a record. */
const DUE: { [K in Kind]?: (record: Records[K]) => number | undefined } = {
  account: ({ state, cap }) => (state === 'capped' ? timeOf(cap?.until) : undefined),
  // The timer of a cap is its account's.
  task: ({ waiting }) => (waiting?.reason === 'usage_cap' ? undefined : timeOf(waiting?.until)),
  lease: ({ expires_at }) => timeOf(expires_at),
  wait: ({ over, alarms, lastAlarmAt }) => (over ? undefined : alarms.find((alarm) => alarm > lastAlarmAt)),
};

export interface Overdue {
  workflowId: string;
  due: number;
}

/** Whether a history has a timer that was due by `time`, and that its workflow has not yet acted on. */
function hasTimerDue(events: temporal.api.history.v1.IHistoryEvent[], time: number): boolean {
  const due = new Map<unknown, number>();
  const fired: unknown[] = [];
  for (const event of events) {
    const { timerStartedEventAttributes: started, timerFiredEventAttributes: firing, eventTime } = event;
    if (started) due.set(started.timerId, msOf(eventTime) + msOf(started.startToFireTimeout));
    if (firing) fired.push(firing.timerId);
    due.delete(event.timerCanceledEventAttributes?.timerId);
    if (event.workflowTaskCompletedEventAttributes) for (const id of fired.splice(0)) due.delete(id);
  }
  return [...due.values()].some((at) => at <= time);
}

const msOf = (time: { seconds?: unknown; nanos?: number | null } | null | undefined): number =>
  Number(time?.seconds ?? 0) * 1000 + (time?.nanos ?? 0) / 1e6;

export class OverdueTimers {
  /** For each record that is past its time, whether its history bore that out. Unknown until that was read. */
  private known = new Map<string, boolean | undefined>();

  constructor(private readonly engine: Engine) {}

  /** The timer that has been overdue longest. None while such timers still fire, which is only a backlog. */
  async find(): Promise<Overdue | undefined> {
    const late = this.lateRecords();
    const before = this.known;
    this.known = new Map(late.map((each) => [keyOf(each), before.get(keyOf(each))]));
    if ([...before].some(([key, real]) => real !== false && !this.known.has(key))) return undefined;
    const first = late.find((each) => this.known.get(keyOf(each)) !== false);
    return first && (this.known.get(keyOf(first)) || (await this.confirm(first))) ? first : undefined;
  }

  /** Asks the history, since a record may pass its time for a good reason. */
  async confirm(overdue: Overdue): Promise<boolean> {
    const { client } = this.engine;
    const read = client.withDeadline(Date.now() + READ_MS, () =>
      client.workflow.getHandle(overdue.workflowId).fetchHistory(),
    );
    const real = await read.then(
      ({ events }) => hasTimerDue(events ?? [], Date.now()),
      () => undefined,
    );
    // A timer may be set a moment later than its record says.
    const settled = real || overdue.due < Date.now() - READ_MS;
    this.known.set(keyOf(overdue), settled ? real : undefined);
    return real === true;
  }

  private lateRecords(): Overdue[] {
    const { engine } = this;
    const late = engine.view.entries().flatMap((entry) => {
      const { kind, id, value, open } = entry;
      if (!open || !(kind === 'account' || runsHere(engine, entry))) return [];
      const due = (DUE[kind] as ((record: unknown) => number | undefined) | undefined)?.(value);
      return due !== undefined && due < Date.now() ? { workflowId: workflowIdOf(kind, id), due } : [];
    });
    return late.sort((a, b) => a.due - b.due);
  }
}

const keyOf = ({ workflowId, due }: Overdue): string => `${workflowId} ${due}`;

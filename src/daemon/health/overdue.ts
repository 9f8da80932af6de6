// Finds a timer that should have fired. Records give the due times, so Temporal is called only when one has passed.
import type { temporal } from '@temporalio/proto';
import { type Kind, type Records, workflowIdOf } from '../../domain/records';
import type { Engine } from '../../engine/engine';
import { runsHere } from './probes';

const READ_TIMEOUT_MS = 10_000;

const timeOf = (text: string | null | undefined): number | undefined => (text ? Date.parse(text) : undefined);

/** When time alone should next change a record. */
const DUE: { [K in Kind]?: (record: Records[K]) => number | undefined } = {
  account: ({ state, cap }) => (state === 'capped' ? timeOf(cap?.until) : undefined),
  // A cap's timer runs in the account's workflow, and a hold's in the daemon.
  task: ({ waiting, candidates }) =>
    waiting?.reason === 'usage_cap' || candidates ? undefined : timeOf(waiting?.until),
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
  /** For each overdue record, whether its history confirms an overdue timer. Undefined until the history is read. */
  private confirmed = new Map<string, boolean | undefined>();

  constructor(private readonly engine: Engine) {}

  /** The timer that has been overdue longest. Undefined while overdue timers are still firing, which is a backlog. */
  async find(): Promise<Overdue | undefined> {
    const late = this.lateRecords();
    const before = this.confirmed;
    this.confirmed = new Map(late.map((each) => [keyOf(each), before.get(keyOf(each))]));
    if ([...before].some(([key, isOverdue]) => isOverdue !== false && !this.confirmed.has(key))) return undefined;
    const first = late.find((each) => this.confirmed.get(keyOf(each)) !== false);
    return first && (this.confirmed.get(keyOf(first)) || (await this.confirm(first))) ? first : undefined;
  }

  /** Checks the workflow's history, since a record may be past its due time for a good reason. */
  async confirm(overdue: Overdue): Promise<boolean> {
    const { client } = this.engine;
    const read = client.withDeadline(Date.now() + READ_TIMEOUT_MS, () =>
      client.workflow.getHandle(overdue.workflowId).fetchHistory(),
    );
    const isOverdue = await read.then(
      ({ events }) => hasTimerDue(events ?? [], Date.now()),
      () => undefined,
    );
    // A timer may be set a moment later than its record says.
    const settled = isOverdue || overdue.due < Date.now() - READ_TIMEOUT_MS;
    this.confirmed.set(keyOf(overdue), settled ? isOverdue : undefined);
    return isOverdue === true;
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

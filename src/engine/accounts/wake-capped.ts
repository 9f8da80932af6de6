import { lastValidConfig, onConfigChange } from '../../config/home-config';
import { rankOf } from '../../domain/pool/queue';
import { UNKNOWN } from '../../domain/quota/hold';
import { workflowIdOf } from '../../domain/records';
import { NUDGE } from '../../domain/requests';
import { setFields } from '../../domain/set-fields';
import { AGENTS } from '../../domain/task/state';
import type { Task } from '../../domain/task/task';
import { SECOND } from '../../domain/time';
import { machineZone } from '../../system/zone';
import { dueAt } from '../quota/held-tasks';
import { forgetLiveRun, restoreLiveRuns } from '../quota/spend';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { capChangeFor, onCapChange } from './capped-tasks';

interface Waiter {
  task: Task;
  rank: number;
  capChange: ReturnType<typeof capChangeFor>;
  /** When the rule lets it go, or is to be asked again. */
  dueAt: number;
  isFree?: boolean;
}

const MAX_CONCURRENT_WAKES = 4;
// A task that does not react must not hold up the rest.
const WAKE_TIMEOUT_MS = 10 * SECOND;
/** Held tasks are judged again this long after a change, so that a burst of changes costs one pass. */
const DEBOUNCE_MS = 250;
// Timers stop while a laptop sleeps, and nothing announces a change of zone or of config.yaml.
const CLOCK_CHECK_MS = 5 * SECOND;

/**
 * Wakes the tasks that wait on a cap or are held by the rule, in the order of the line. Only as many are woken as there
 * are agent slots, so that the daemon spends its time on work that can start.
 */
export const wakeCappedTasks: Reactor = (engine) => {
  const { view, workflows, pools, host, stopping } = engine;
  /** This host's tasks that wait for admission or for a slot, each with the change that it has not seen yet. */
  const waiting = new Map<string, Waiter>();
  const waking = new Set<string>();
  let scheduled = false;
  let timer: { handle: NodeJS.Timeout; isForChange: boolean } | undefined;

  async function wake(waiter: Waiter): Promise<void> {
    const { id } = waiter.task;
    const [workflowId, seen] = [workflowIdOf('task', id), view.entry('task', id)];
    setFields(waiter, { capChange: undefined, isFree: false });
    waking.add(id);
    await retryUntilDone(`wake ${workflowId}`, stopping, async () => {
      await workflows.signal(workflowId, NUDGE, 'its cap has changed');
      await workflows.untilChanged(workflowId, seen, stopping, WAKE_TIMEOUT_MS);
    });
    waking.delete(id);
    scheduleWakes();
  }

  function wakeDueTasks(): void {
    scheduled = false;
    let freeSlots = pools.line(pools.idOf(AGENTS)).settings.capacity;
    for (const waiter of [...waiting.values()].sort((a, b) => a.rank - b.rank)) {
      if (waking.size >= MAX_CONCURRENT_WAKES) return;
      const { task, capChange, isFree } = waiter;
      if (!waking.has(task.id) && (capChange === 'changed' || ((capChange === 'gone' || isFree) && freeSlots > 0)))
        void wake(waiter);
      if (waking.has(task.id) || task.waiting?.reason === 'agent_slot') freeSlots--;
    }
  }

  function scheduleWakes(): void {
    if (!scheduled) setImmediate(wakeDueTasks);
    scheduled = true;
  }

  function judgeWaiter(waiter: Waiter): void {
    const now = Date.now();
    waiter.dueAt = dueAt(engine, waiter.task, now);
    waiter.isFree = waiter.dueAt <= now;
    if (waiter.isFree) scheduleWakes();
  }

  const heldWaiters = (): Waiter[] =>
    [...waiting.values()].filter(({ task }) => task.candidates?.some(({ held }) => held));

  function setTimer(ms: number, isForChange: boolean, work: () => void): void {
    clearTimeout(timer?.handle);
    timer = { handle: setTimeout(work, ms).unref(), isForChange };
  }

  /** Judges the held tasks, and then sleeps until the first is due or the settings change. With none it sets no timer. */
  function judgeHeld(): void {
    timer = undefined;
    const held = heldWaiters();
    if (held.length === 0 || stopping.aborted) return;
    held.forEach(judgeWaiter);
    const due = held.reduce((first, each) => (each.isFree ? first : Math.min(first, each.dueAt)), UNKNOWN);
    const [config, offset] = [lastValidConfig(), machineZone()(Date.now())];
    const sleep = (): void =>
      setTimer(Math.min(due - Date.now() + 1, CLOCK_CHECK_MS), false, () =>
        Date.now() < due && config === lastValidConfig() && offset === machineZone()(Date.now())
          ? sleep()
          : judgeHeld(),
      );
    sleep();
  }

  function judgeHeldSoon(): void {
    if (waiting.size > 0 && !timer?.isForChange) setTimer(DEBOUNCE_MS, true, judgeHeld);
  }

  function trackTask({ id }: { id: string }): void {
    const { value: task, open } = view.entry('task', id) ?? {};
    const reason = open && task?.host === host && task.waiting?.reason;
    if (waiting.delete(id)) scheduleWakes();
    forgetLiveRun(view, id);
    if (!task || !reason || (reason !== 'usage_cap' && reason !== 'agent_slot' && !task.candidates)) return;
    const capChange = capChangeFor(view, task);
    const rank = rankOf(
      Date.parse(task.created_at),
      task.priority ?? 'normal',
      pools.line(pools.idOf(AGENTS)).settings,
    );
    waiting.set(id, { task, capChange, rank, dueAt: UNKNOWN });
    if (capChange) scheduleWakes();
  }

  view.on('task', trackTask);
  onCapChange(view, () => {
    for (const waiter of waiting.values()) waiter.capChange = capChangeFor(view, waiter.task);
    scheduleWakes();
  });
  view.entries('task').forEach(trackTask);
  restoreLiveRuns(view.list('task').filter((task) => task.host === host));
  // What a run spends or reads may free other tasks.
  for (const topic of ['task', 'account']) view.on(topic, judgeHeldSoon);
  onConfigChange(judgeHeldSoon);
  judgeHeld();
};

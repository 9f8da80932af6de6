import { lastValidConfig } from '../../config/home-config';
import { AGENTS } from '../../domain/task/state';
import { isFinished, type Task, type Waiting } from '../../domain/task/task';
import { MINUTE } from '../../domain/time';
import { currentPause } from '../../home/pause';
import { log } from '../../system/log';
import { isOnBattery, stayAwake } from '../../system/power';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { every } from '../reactor';

/** Changes are debounced, so that the check adds no latency to a hand-over. */
const DEBOUNCE_MS = 500;
/** Waits that end with time. The others depend on a person, or on work that is counted separately. */
const TIMED_WAIT_REASONS: Waiting['reason'][] = [
  'usage_cap',
  'throttled',
  'outage',
  'ci',
  'schedule',
  'spare',
  'budget',
];

const isUnderWay = (task: Task): boolean =>
  !isFinished(task) && !task.action && (!task.waiting || TIMED_WAIT_REASONS.includes(task.waiting.reason));

function hasWork({ view, pools, host }: Engine): boolean {
  const own = <T extends { host: string }>(records: T[]): T[] => records.filter((record) => record.host === host);
  return (
    own(view.list('task')).some(isUnderWay) ||
    own(view.list('landing')).some(
      ({ batch, trial }) => trial || (batch.length > 0 && currentPause()?.until !== null),
    ) ||
    (Boolean(currentPause()?.until) && pools.line(pools.idOf(AGENTS)).places.length > 0) ||
    own(view.list('run')).some(({ state }) => state === 'running') ||
    own(view.list('lease')).some(({ state }) => state === 'provisioning' || state === 'reaping') ||
    pools.ids().some((id) => own([...pools.line(id).holders.values()]).some(({ kind }) => kind === 'run'))
  );
}

/** Prevents idle sleep, on mains power, while work runs or waits for a reset. */
export const keepAwake: Reactor = (engine) => {
  let awake: AbortController | undefined;
  let scheduled = false;
  let warned = false;

  function update(): void {
    scheduled = false;
    if (!lastValidConfig().keep_awake || !hasWork(engine) || isOnBattery()) {
      awake?.abort();
      awake = undefined;
    } else if (!awake) {
      awake = new AbortController();
      void stayAwake(awake.signal).then((succeeded) => {
        if (!succeeded && !warned) log('keep_awake: this machine cannot be kept awake');
        warned ||= !succeeded;
      });
    }
  }

  engine.view.on('*', () => {
    if (!scheduled) setTimeout(update, DEBOUNCE_MS);
    scheduled = true;
  });
  every(engine, MINUTE, update);
  update();
};

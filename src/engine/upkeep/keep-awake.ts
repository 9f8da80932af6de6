import { lastValidConfig } from '../../config/home-config';
import { isFinished, type Task, type Waiting } from '../../domain/task/task';
import { MINUTE } from '../../domain/time';
import { log } from '../../system/log';
import { isOnBattery, stayAwake } from '../../system/power';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { every } from '../reactor';

/** Changes within this time are looked at together, so that a hand-over pays nothing for it. */
const SETTLE_MS = 500;
/** Waits that the clock ends. The others hang on a person, or on work that counts by itself. */
const TIMED: Waiting['reason'][] = ['usage_cap', 'throttled', 'outage', 'ci'];

const isUnderWay = (task: Task): boolean =>
  !isFinished(task) && !task.action && (!task.waiting || TIMED.includes(task.waiting.reason));

function hasWork({ view, pools, host }: Engine): boolean {
  const own = <T extends { host: string }>(records: T[]): T[] => records.filter((record) => record.host === host);
  return (
    own(view.list('task')).some(isUnderWay) ||
    own(view.list('run')).some(({ state }) => state === 'running') ||
    own(view.list('lease')).some(({ state }) => state === 'provisioning' || state === 'reaping') ||
    pools.ids().some((id) => own([...pools.line(id).holders.values()]).some(({ kind }) => kind === 'run'))
  );
}

/** No idle sleep, on mains power, while work runs or waits for a reset. */
export const keepAwake: Reactor = (engine) => {
  let awake: AbortController | undefined;
  let due = false;
  let warned = false;

  function look(): void {
    due = false;
    if (!lastValidConfig().keep_awake || !hasWork(engine) || isOnBattery()) {
      awake?.abort();
      awake = undefined;
    } else if (!awake) {
      awake = new AbortController();
      void stayAwake(awake.signal).then((could) => {
        if (!could && !warned) log('keep_awake: this machine cannot be kept awake');
        warned ||= !could;
      });
    }
  }

  engine.view.on('*', () => {
    if (!due) setTimeout(look, SETTLE_MS);
    due = true;
  });
  every(engine, MINUTE, look);
  look();
};

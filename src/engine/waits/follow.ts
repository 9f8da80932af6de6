import { workflowIdOf } from '../../domain/records';
import { isFinished } from '../../domain/task/task';
import { WAIT, type Wait } from '../../domain/wait/wait';
import type { Engine } from '../engine';
import type { Reactor } from '../reactor';
import { retryUntilDone } from '../temporal/errors';
import { evaluateWait, topicsOf } from './evaluate';
import { FEED_TOPIC } from './feed';
import { deliveredWaits } from './waiters';

interface Follower {
  look(): void;
  stop(): void;
}

/** Judges one wait whenever something that it depends on changes, and tells its workflow what is new. */
function follow(engine: Engine, first: Wait): Follower {
  const { view, workflows, stopping } = engine;
  const workflowId = workflowIdOf('wait', first.id);
  let [matched, over] = [first.matched, false];
  let told = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  const tell = (signal: string, payload: unknown): void => {
    // A waiter that is handed the result tells the workflow itself, and should not queue behind this.
    told = told
      .then(() => new Promise((resolve) => setImmediate(resolve)))
      .then(async () => {
        if (!deliveredWaits.has(first.id))
          await retryUntilDone(`tell ${workflowId}`, stopping, () =>
            workflows.signalPaced(workflowId, signal, payload, stopping),
          );
      });
  };

  function look(): void {
    const wait = view.get('wait', first.id);
    if (over || !wait) return;
    const task = wait.task ? view.get('task', wait.task) : undefined;
    if (task && isFinished(task)) {
      over = true;
      tell(WAIT.cancelled, 'its task ended');
      return;
    }
    if (wait.ending) return;
    let again = Number.POSITIVE_INFINITY;
    const { ending, ...now } = evaluateWait(engine, { ...wait, matched }, (at) => {
      again = Math.min(again, at);
    });
    if (ending || now.matched.length > matched.length) tell(WAIT.judged, { matched: now.matched, ending });
    [matched, over] = [now.matched, ending !== null];
    clearTimeout(timer);
    if (Number.isFinite(again)) timer = setTimeout(look, again - Date.now() + 2).unref();
  }

  const topics = [...topicsOf(engine, first), ...(first.task ? [workflowIdOf('task', first.task)] : [])];
  const stops = topics.map((topic) => view.on(topic, look));
  return {
    look,
    stop() {
      over = true;
      clearTimeout(timer);
      for (const stop of stops) stop();
    },
  };
}

/** Follows each of this host's open waits. All that it knows comes from the view, so a restart misses nothing. */
export const evaluateWaits: Reactor = (engine) => {
  const { view, feed, host, stopping } = engine;
  const followers = new Map<string, Follower>();

  function review({ id }: { id: string }): void {
    const entry = view.entry('wait', id);
    if (entry?.open && entry.value.host === host) {
      if (!followers.has(id)) followers.set(id, follow(engine, entry.value));
      followers.get(id)?.look();
    } else {
      followers.get(id)?.stop();
      followers.delete(id);
      deliveredWaits.delete(id);
    }
  }

  const readFeed = (): void => void retryUntilDone('read the feed', stopping, () => feed.catchUp());
  view.on(FEED_TOPIC, readFeed);
  readFeed();
  view.on('wait', review);
  view.entries('wait').forEach(review);
};

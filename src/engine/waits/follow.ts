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
  evaluate(): void;
  stop(): void;
}

/** Evaluates one wait whenever something that it depends on changes, and signals new results to its workflow. */
function follow(engine: Engine, first: Wait): Follower {
  const { view, workflows, stopping } = engine;
  const workflowId = workflowIdOf('wait', first.id);
  let [matched, over] = [first.matched, false];
  let signalChain = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  const queueSignal = (signal: string, payload: unknown): void => {
    // A waiter that receives the result signals the workflow itself, and should not queue behind this.
    signalChain = signalChain
      .then(() => new Promise((resolve) => setImmediate(resolve)))
      .then(async () => {
        if (!deliveredWaits.has(first.id))
          await retryUntilDone(`tell ${workflowId}`, stopping, () =>
            workflows.signalPaced(workflowId, signal, payload, stopping),
          );
      });
  };

  function evaluate(): void {
    const wait = view.get('wait', first.id);
    if (over || !wait) return;
    const task = wait.task ? view.get('task', wait.task) : undefined;
    if (task && isFinished(task)) {
      over = true;
      queueSignal(WAIT.cancelled, 'its task ended');
      return;
    }
    if (wait.ending) return;
    let nextEvaluationAt = Number.POSITIVE_INFINITY;
    const { ending, ...result } = evaluateWait(engine, { ...wait, matched }, (at) => {
      nextEvaluationAt = Math.min(nextEvaluationAt, at);
    });
    if (ending || result.matched.length > matched.length) queueSignal(WAIT.judged, { matched: result.matched, ending });
    [matched, over] = [result.matched, ending !== null];
    clearTimeout(timer);
    if (Number.isFinite(nextEvaluationAt)) timer = setTimeout(evaluate, nextEvaluationAt - Date.now() + 2).unref();
  }

  const topics = [...topicsOf(engine, first), ...(first.task ? [workflowIdOf('task', first.task)] : [])];
  const stops = topics.map((topic) => view.on(topic, evaluate));
  return {
    evaluate,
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

  function syncFollower({ id }: { id: string }): void {
    const entry = view.entry('wait', id);
    if (entry?.open && entry.value.host === host) {
      if (!followers.has(id)) followers.set(id, follow(engine, entry.value));
      followers.get(id)?.evaluate();
    } else {
      followers.get(id)?.stop();
      followers.delete(id);
      deliveredWaits.delete(id);
    }
  }

  const readFeed = (): void => void retryUntilDone('read the feed', stopping, () => feed.catchUp());
  view.on(FEED_TOPIC, readFeed);
  readFeed();
  view.on('wait', syncFollower);
  view.entries('wait').forEach(syncFollower);
};

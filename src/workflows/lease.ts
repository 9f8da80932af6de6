import { allHandlersFinished, condition, workflowInfo } from '@temporalio/workflow';
import { backoff } from '../domain/backoff';
import { hostQueue } from '../domain/host';
import { isEnding, type Lease, type LeaseRequests, type LeaseState, type LeaseStatus } from '../domain/lease';
import * as rules from '../domain/lease-rules';
import { NUDGE, TEMPORAL_OPERATOR } from '../domain/requests';
import { iso, MINUTE, SECOND } from '../domain/time';
import { attached, failureOf, quick, surely } from './kit/activities';
import { onCancelRequest } from './kit/cancellation';
import { Publisher } from './kit/publisher';
import { acceptRequests } from './kit/requests';
import { handlersFinished, historyIsLong, onSignal, waitUntil } from './kit/signals';

const REAP_RETRIES = { backoff_first: 5 * SECOND, backoff_longest: 10 * MINUTE };

interface Run {
  state: LeaseState;
  lease: Lease;
  /** Counts the pool's nudges and those already looked into. */
  nudges: number;
  seen?: number;
  publish(): void;
}

/** Each does the work of one state, or waits in it, and may leave the lease in the same state. */
const STEPS: Record<Exclude<LeaseStatus, 'reaped'>, (run: Run) => Promise<void>> = {
  queued: waitForUnits,
  provisioning: provision,
  active: standBy,
  idle: standBy,
  reaping: reap,
  reap_failed: retryReap,
};

/** One stack, from its place in line to the proof that it is gone. */
export async function leaseWorkflow(state: LeaseState | undefined): Promise<void> {
  if (!state) return;
  const { lease } = state;
  const publisher = new Publisher<Lease>(
    () => lease,
    ({ stack, slot, state: status, host }) => ({ summary: `${stack} · slot ${slot} · ${status}`, status, host }),
  );
  const publish = (): void => {
    const expiry = rules.expiryOf(state);
    lease.expires_at = expiry === undefined ? null : iso(expiry);
    publisher.publish();
  };
  const run: Run = { state, lease, nudges: 0, publish };
  onSignal(NUDGE, () => void run.nudges++);
  acceptSignals(run);

  while (lease.state !== 'reaped') {
    if (state.moving && (await changeHost(run))) return publisher.continueAsNew(state, state.taskQueue);
    if (historyIsLong() && allHandlersFinished()) return publisher.continueAsNew(state);
    await STEPS[lease.state](run);
    publish();
  }
  await handlersFinished();
}

function acceptSignals({ state, lease, publish }: Run): void {
  const published = <T>(verdict?: T): T | undefined => {
    publish();
    return verdict;
  };
  onCancelRequest(() => {
    rules.cancel(state, {}, TEMPORAL_OPERATOR, Date.now());
    publish();
  });
  acceptRequests<LeaseRequests>(state.verdicts, {
    use: (request) => published(rules.use(state, request, Date.now())),
    release: (request) => published(rules.release(state, request, Date.now())),
    done({ by }) {
      rules.done(state, by, Date.now());
      return published();
    },
    cancel(request) {
      rules.cancel(state, request, request.by, Date.now());
      return published();
    },
    move(request) {
      state.moving = request;
      return undefined;
    },
    preempt() {
      if (lease.state === 'idle') rules.end(state, rules.PREEMPTED, Date.now());
      return published();
    },
    touch() {
      if (isEnding(lease)) return rules.refusalAfterEnd(lease);
      state.touchedAt = Date.now();
      return published();
    },
    async resume() {
      if (isEnding(lease)) return rules.refusalAfterEnd(lease);
      if (lease.state !== 'queued') return undefined;
      if (lease.users.length === 0) lease.users = [{ kind: 'reserved' }];
      await surely('take the place up again').resumePlace(lease);
      return published();
    },
  });
}

/** Leaves this host's line. Says whether the lease now belongs on another host's queue. */
async function changeHost({ state, lease, publish }: Run): Promise<boolean> {
  const { host, dir, pool_id, joining } = state.moving as LeaseRequests['move'];
  const goes = (): boolean => lease.state === 'queued';
  if (goes()) await surely(`leave the line for ${host}`).leavePool(lease.pool_id, lease.id);
  await handlersFinished();
  state.moving = undefined;
  if (!goes()) return false;
  Object.assign(lease, { host, dir, pool_id });
  Object.assign(state, { joining, taskQueue: hostQueue(host) });
  publish();
  return true;
}

async function waitForUnits(run: Run): Promise<void> {
  const { state, lease } = run;
  const { id, owner, units, task, pool_id: pool } = lease;
  await condition(() => run.seen !== run.nudges || lease.state !== 'queued' || !!state.moving || historyIsLong());
  if (lease.state !== 'queued' || state.moving) return;
  run.seen = run.nudges;
  const pools = surely(`units of ${pool}`);
  const purpose = [`stack ${lease.stack}`, lease.purpose].filter(Boolean).join(': ');
  const ticket = { id, kind: 'lease', owner, units, task, purpose, workflow: workflowInfo().workflowId } as const;
  const place = await (state.joining
    ? pools.joinPool(pool, { ...ticket, ...state.joining })
    : pools.placeInPool(pool, id));
  state.joining = undefined;
  if (lease.state !== 'queued') return;
  if (place.state === 'gone') rules.end(state, { cause: 'place_lost', reason: place.why }, Date.now());
  if (place.state !== 'granted') return;
  state.granted = true;
  rules.enter(state, 'provisioning', Date.now());
}

async function provision({ state, lease, publish }: Run): Promise<void> {
  const adopting = lease.ready_at !== null;
  const work = async (): Promise<void> => {
    if (!adopting) lease.ports = await quick('pick ports').pickPorts(lease);
    if (lease.state !== 'provisioning') return;
    publish();
    const activities = attached(adopting ? 'health check' : `bring up ${lease.stack}`, state.taskQueue);
    const fault = await (adopting ? activities.checkStack(lease) : activities.bringUp(lease, state.limits.provision));
    if (lease.state !== 'provisioning') return;
    if (fault) return rules.end(state, fault, Date.now());
    if (adopting) lease.adoptions++;
    lease.ready_at ??= iso();
    rules.settle(state, Date.now());
  };
  // A cancel does not wait for this: the teardown stops it.
  let finished = false;
  void work()
    .catch((error) => {
      if (lease.state === 'provisioning')
        rules.end(state, { cause: 'provision_failed', reason: failureOf(error).message }, Date.now());
    })
    .then(() => {
      finished = true;
    });
  await condition(() => lease.state !== 'provisioning' || finished);
}

async function standBy({ state, lease }: Run): Promise<void> {
  const [status, planned] = [lease.state, rules.expiryOf(state)];
  const changed = (): boolean => lease.state !== status || rules.expiryOf(state) !== planned;
  await waitUntil(() => changed() || (historyIsLong() && allHandlersFinished()), planned, 'idle-ttl');
  rules.expire(state, Date.now());
}

async function reap({ state, lease }: Run): Promise<void> {
  state.reapAsked = false;
  lease.leftovers = state.granted
    ? await attached(`tear down ${lease.stack}`, state.taskQueue)
        .tearDown(lease, state.failedReaps, state.limits.reap)
        .catch((error) => [failureOf(error).message])
    : [];
  if (lease.leftovers.length > 0 && !state.forced) {
    state.failedReaps++;
    // Whoever asked meanwhile may have removed the obstacle after this attempt saw it.
    if (!state.reapAsked) rules.enter(state, 'reap_failed', Date.now());
    return;
  }
  await Promise.all([
    surely('give back the units').leavePool(lease.pool_id, lease.id),
    // What it leaves is removed with the lease's record.
    quick('tidy')
      .forgetStack(lease)
      .catch(() => {}),
  ]);
  rules.enter(state, 'reaped', Date.now());
}

async function retryReap(run: Run): Promise<void> {
  const { state } = run;
  const due = Date.now() + backoff(REAP_RETRIES, state.failedReaps);
  await waitUntil(() => state.reapAsked, due, 'the next teardown');
  await reap(run);
}

import { allHandlersFinished, condition, workflowInfo } from '@temporalio/workflow';
import { backoff } from '../domain/backoff';
import { hostQueue } from '../domain/fleet/host';
import { isEnding, type Lease, type LeaseRequests, type LeaseState, type LeaseStatus } from '../domain/lease/lease';
import * as rules from '../domain/lease/rules';
import { NUDGE, TEMPORAL_OPERATOR } from '../domain/requests';
import { setFields } from '../domain/set-fields';
import { iso, MINUTE, SECOND } from '../domain/time';
import { activityUntilDone, failureOf, longActivity, shortActivity } from './common/activities';
import { onCancelRequest } from './common/cancellation';
import { Publisher } from './common/publisher';
import { acceptRequests } from './common/requests';
import { handlersFinished, historyIsLong, onSignal, waitUntil } from './common/signals';

const REAP_RETRIES = { backoff_first: 5 * SECOND, backoff_longest: 10 * MINUTE };

interface LeaseContext {
  state: LeaseState;
  lease: Lease;
  /** How many nudges the pool has sent, and how many of them have been handled. */
  nudges: number;
  handledNudges?: number;
  publish(): void;
}

/** Each does the work of one state, or waits in it, and may leave the lease in the same state. */
const STEPS: Record<Exclude<LeaseStatus, 'reaped'>, (context: LeaseContext) => Promise<void>> = {
  queued: waitForUnits,
  provisioning: provision,
  active: waitForExpiry,
  idle: waitForExpiry,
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
  const context: LeaseContext = { state, lease, nudges: 0, publish };
  onSignal(NUDGE, () => void context.nudges++);
  acceptSignals(context);

  while (lease.state !== 'reaped') {
    if (state.moving && (await changeHost(context))) return publisher.continueAsNew(state, state.taskQueue);
    if (historyIsLong() && allHandlersFinished()) return publisher.continueAsNew(state);
    await STEPS[lease.state](context);
    publish();
  }
  await handlersFinished();
}

function acceptSignals({ state, lease, publish }: LeaseContext): void {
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
      await activityUntilDone('take the place up again').resumePlace(lease);
      return published();
    },
  });
}

/** Leaves this host's line. Says whether the lease now belongs on another host's queue. */
async function changeHost({ state, lease, publish }: LeaseContext): Promise<boolean> {
  const { host, dir, pool_id, joining } = state.moving as LeaseRequests['move'];
  const isQueued = (): boolean => lease.state === 'queued';
  if (isQueued()) await activityUntilDone(`leave the line for ${host}`).leavePool(lease.pool_id, lease.id);
  await handlersFinished();
  state.moving = undefined;
  if (!isQueued()) return false;
  setFields(lease, { host, dir, pool_id });
  setFields(state, { joining, taskQueue: hostQueue(host) });
  publish();
  return true;
}

async function waitForUnits(context: LeaseContext): Promise<void> {
  const { state, lease } = context;
  const { id, owner, units, task, pool_id: pool } = lease;
  await condition(
    () => context.handledNudges !== context.nudges || lease.state !== 'queued' || !!state.moving || historyIsLong(),
  );
  if (lease.state !== 'queued' || state.moving) return;
  context.handledNudges = context.nudges;
  const pools = activityUntilDone(`units of ${pool}`);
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

async function provision({ state, lease, publish }: LeaseContext): Promise<void> {
  const adopting = lease.ready_at !== null;
  const work = async (): Promise<void> => {
    if (!adopting) lease.ports = await shortActivity('pick ports').pickPorts(lease);
    if (lease.state !== 'provisioning') return;
    publish();
    const activities = longActivity(adopting ? 'health check' : `bring up ${lease.stack}`, state.taskQueue);
    const fault = await (adopting ? activities.checkStack(lease) : activities.bringUp(lease, state.limits.provision));
    if (lease.state !== 'provisioning') return;
    if (fault) return rules.end(state, fault, Date.now());
    if (adopting) lease.adoptions++;
    lease.ready_at ??= iso();
    rules.enterActiveOrIdle(state, Date.now());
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

async function waitForExpiry({ state, lease }: LeaseContext): Promise<void> {
  const [status, planned] = [lease.state, rules.expiryOf(state)];
  const changed = (): boolean => lease.state !== status || rules.expiryOf(state) !== planned;
  await waitUntil(() => changed() || (historyIsLong() && allHandlersFinished()), planned, 'idle-ttl');
  rules.expire(state, Date.now());
}

async function reap({ state, lease }: LeaseContext): Promise<void> {
  state.reapAsked = false;
  lease.leftovers = state.granted
    ? await longActivity(`tear down ${lease.stack}`, state.taskQueue)
        .tearDown(lease, state.failedReaps, state.limits.reap)
        .catch((error) => [failureOf(error).message])
    : [];
  if (lease.leftovers.length > 0 && !state.forced) {
    state.failedReaps++;
    // If a teardown was requested during this attempt, try again at once: the obstacle may be gone.
    if (!state.reapAsked) rules.enter(state, 'reap_failed', Date.now());
    return;
  }
  await Promise.all([
    activityUntilDone('give back the units').leavePool(lease.pool_id, lease.id),
    // Anything left after a failure is removed with the lease's record.
    shortActivity('tidy')
      .forgetStack(lease)
      .catch(() => {}),
  ]);
  rules.enter(state, 'reaped', Date.now());
}

async function retryReap(context: LeaseContext): Promise<void> {
  const { state } = context;
  const due = Date.now() + backoff(REAP_RETRIES, state.failedReaps);
  await waitUntil(() => state.reapAsked, due, 'the next teardown');
  await reap(context);
}

// Admission of an agent run: back-offs, the rule and the accounts' gates, then the stack and the agent slot.

import type { Admission, Refusing } from '../../domain/agent/account';
import type { Role } from '../../domain/agent/agent';
import { modelGate } from '../../domain/agent/model-gate';
import type { Candidate } from '../../domain/quota/held-task';
import { setFields } from '../../domain/set-fields';
import type { Limits } from '../../domain/task/limits';
import { fallbackChain, type ProfileInfo, profileFor } from '../../domain/task/state';
import type { Waiting } from '../../domain/task/task';
import { formatDuration, iso } from '../../domain/time';
import { upgradeAdmission } from '../../domain/upgrades';
import { shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { askPerson } from './ask-person';
import type { TaskContext } from './context';
import { waitWhileHeld } from './held';
import { acquireSlotAndStack, holdsSlotAndStack, leaveGates, releaseSlotAndStack } from './resources';

export type Admitted = Extract<Admission, { admitted: true }> & { profile: string; facts: ProfileInfo };

/** Waits for a cap or back-off, holding nothing, and charges the wait budget. Asks a person if that is too small. */
async function waitWithinBudget(
  context: TaskContext,
  waiting: Waiting & { until: string },
  ready: () => boolean,
  { end, generations, candidates }: { end?: number } & Partial<Pick<Refusing, 'generations' | 'candidates'>>,
): Promise<void> {
  const { state } = context;
  await releaseSlotAndStack(context);
  const [from, until] = [Date.now(), Date.parse(waiting.until)];
  if (state.waitBudget <= Math.max(0, until - from)) {
    const budget = formatDuration(state.limits.wait_budget);
    const reason = `${waiting.detail} Waiting it out would pass this task's budget of ${budget}.`;
    await askPerson(context, { type: 'policy_escalation', cause: 'long_wait', reason, until: waiting.until });
    // The person has seen this wait and chosen to go on.
    state.waitBudget += Math.max(0, until - Date.now());
    return;
  }
  try {
    setFields(context.task, { capGenerations: generations, candidates });
    await context.wait(waiting, ready, end ?? from + state.waitBudget);
  } finally {
    // Time after the reset was spent only waiting for a turn, and is not charged.
    const waitedTo = replaysFirstRelease() ? Date.now() : Math.min(Date.now(), Math.max(from, until));
    state.waitBudget -= waitedTo - from;
  }
}

/** Waits for a back-off to run out. Says whether there was one. */
export async function waitOutBackoff(context: TaskContext): Promise<boolean> {
  const { state } = context;
  const { backoff } = state;
  if (!backoff || backoff.until <= Date.now()) return false;
  await waitWithinBudget(context, { ...backoff, until: iso(backoff.until) }, () => state.backoff === undefined, {
    end: backoff.until,
  });
  return true;
}

function candidateOf(
  { profile, facts }: Pick<Admitted, 'profile' | 'facts'>,
  { daily_cost, daily_tokens }: Limits,
): Candidate {
  const { runtime, account, model, hours, freshAt, pauseAt } = facts;
  return {
    profile,
    runtime,
    account,
    modelGate: modelGate(account, profile, model),
    hours,
    freshAt,
    pauseAt,
    daily_cost,
    daily_tokens,
  };
}

async function requestAdmission(context: TaskContext, candidates: Candidate[], starting: boolean): Promise<Admission> {
  const [accounts, modelGates] = [candidates.map(({ account }) => account), candidates.map((each) => each.modelGate)];
  const { at: resumedAt, isForNow, sawWait } = context.state.pendingResume ?? {};
  const request = { task: context.task.id, accounts, modelGates, starting, resumedAt, isForNow, sawWait, candidates };
  return (
    context.firstRelease.admission(accounts[0] ?? '') ??
    shortActivity('usage gate').askGates(request).then(upgradeAdmission)
  );
}

/** One attempt at admission. Returns the profile to run once its gate is open and the task has its slot. */
export async function admit(context: TaskContext, role: Role, withStack = true): Promise<Admitted | undefined> {
  const { state, task } = context;
  if (await waitOutBackoff(context)) return undefined;

  for (;;) {
    const [seenNudges, first, starting] = [
      context.nudges,
      profileFor(task, role),
      holdsSlotAndStack(context, withStack),
    ];
    const chain = fallbackChain(state.profiles, first).map((profile) => ({
      profile,
      facts: state.profiles[profile] as ProfileInfo,
    }));
    const accounts = chain.map(({ facts }) => facts.account);
    const admission = await requestAdmission(
      context,
      chain.map((each) => candidateOf(each, state.limits)),
      starting,
    );
    // The first release asked only the accounts' own gates.
    const { asked = admission.admitted ? accounts.slice(0, accounts.indexOf(admission.account) + 1) : accounts } =
      admission;
    const skipped = admission.admitted ? asked.length - 1 : asked.length;
    for (const account of asked.slice(0, admission.admitted && admission.isProbe ? skipped + 1 : skipped))
      context.gates.add(account);

    if (!admission.admitted) {
      const { cap, held } = admission;
      const isNudged = (): boolean => context.nudges !== seenNudges;
      if (held) await waitWhileHeld(context, { ...admission, held }, isNudged);
      else if (cap)
        await waitWithinBudget(
          context,
          { reason: 'usage_cap', until: cap.until, detail: cap.reason },
          isNudged,
          admission,
        );
      return undefined;
    }
    await leaveGates(context, admission.account);
    // The gate is checked again after the slot is granted, and after a swap.
    const chosen = chain.find(({ profile }) => profile === admission.terms?.candidate.profile) ?? chain[skipped];
    if (starting && first === profileFor(task, role)) return { ...admission, ...(chosen as (typeof chain)[number]) };
    await acquireSlotAndStack(context, withStack);
  }
}

// The way from "this role should run" to "this profile may start now".
import type { Admission } from '../../activities/gates';
import type { Role } from '../../domain/agent';
import type { Waiting } from '../../domain/task';
import { chainOf, type ProfileFacts, profileFor } from '../../domain/task-state';
import { formatDuration, iso } from '../../domain/time';
import { quick } from '../kit/activities';
import { replaysFirstRelease } from '../kit/released';
import type { Job } from './job';
import { ask } from './people';
import { holdsAll, leaveGates, occupy, vacate } from './resources';

export type Admitted = Extract<Admission, { admitted: true }> & { profile: string; facts: ProfileFacts };

/** Waits out a cap or a back-off on the task's budget, holding nothing. A wait beyond the budget goes to a person. */
async function sitOut(
  job: Job,
  waiting: Waiting & { until: string },
  ready: () => boolean,
  { end, generations }: { end?: number; generations?: Record<string, number> },
): Promise<void> {
  const { state } = job;
  await vacate(job);
  const [from, until] = [Date.now(), Date.parse(waiting.until)];
  if (state.waitBudget <= Math.max(0, until - from)) {
    const budget = formatDuration(state.limits.wait_budget);
    const reason = `${waiting.detail} Waiting it out would pass this task's budget of ${budget}.`;
    await ask(job, { type: 'policy_escalation', reason, until: waiting.until });
    // The person has seen this wait and chosen to go on.
    state.waitBudget += Math.max(0, until - Date.now());
    return;
  }
  try {
    job.task.capGenerations = generations;
    await job.wait(waiting, ready, end ?? from + state.waitBudget);
  } finally {
    // After the reset, it waited only for its turn.
    const waitedTo = replaysFirstRelease() ? Date.now() : Math.min(Date.now(), Math.max(from, until));
    state.waitBudget -= waitedTo - from;
  }
}

/** Waits for a back-off to run out. Says whether there was one. */
export async function sitOutPause(job: Job): Promise<boolean> {
  const { state } = job;
  const { pause } = state;
  if (!pause || pause.until <= Date.now()) return false;
  await sitOut(job, { ...pause, until: iso(pause.until) }, () => state.pause === undefined, { end: pause.until });
  return true;
}

async function askGates(job: Job, accounts: string[], starting: boolean): Promise<Admission> {
  const { force, forcedAt } = job.state;
  const question = { task: job.task.id, accounts, starting, force, forcedAt };
  return job.firstRelease.admission(accounts[0] ?? '') ?? quick('usage gate').askGates(question);
}

/** One step towards a start. Gives the profile to run once its gate is open and the task has its slot. */
export async function admit(job: Job, role: Role): Promise<Admitted | undefined> {
  const { state, task } = job;
  if (await sitOutPause(job)) return undefined;

  for (;;) {
    const [seen, first, starting] = [job.nudges, profileFor(task, role), holdsAll(job)];
    const chain = chainOf(state.profiles, first).map((profile) => ({
      profile,
      facts: state.profiles[profile] as ProfileFacts,
    }));
    const accounts = chain.map(({ facts }) => facts.account);
    const answer = await askGates(job, accounts, starting);
    const passed = answer.admitted ? accounts.indexOf(answer.account) : accounts.length;
    for (const account of accounts.slice(0, answer.admitted && answer.doubted ? passed + 1 : passed))
      job.gates.add(account);

    if (!answer.admitted) {
      const { until, reason } = answer.cap;
      await sitOut(job, { reason: 'usage_cap', until, detail: reason }, () => job.nudges !== seen, answer);
      return undefined;
    }
    await leaveGates(job, answer.account);
    // The gate is looked at again after the slot's grant, and after a swap.
    if (starting && first === profileFor(task, role))
      return { ...answer, ...(chain[passed] as (typeof chain)[number]) };
    await occupy(job);
  }
}

import { type Delivery, isOvertaken, nextStep } from '../../domain/remote/delivery';
import { pullRequestTarget } from '../../domain/remote/readings';
import type { Stage } from '../../domain/task-state';
import { clip } from '../../domain/text';
import { attached } from '../kit/activities';
import type { Following } from '../kit/following';
import { sitOutPause } from './admission';
import { afterMove, afterRetarget, endAs, type Situation, takeStep } from './deliver-steps';
import { Interruption, type Job } from './job';
import { askWhileOpen, follow, remotely, sitOutStale } from './remote';
import { standStill } from './resources';
import { tellTracker } from './tracker';
import { makeWorktree } from './workspace';

const KEPT_ACCOUNTS = 10;

/** Runs a stage while following the task's open pull request. Its merge or closing, by anyone, ends the task at once. */
export async function withPullRequest(job: Job, stage: () => Promise<Stage>): Promise<Stage> {
  const { delivery } = job.state;
  if (!delivery?.number) return stage();
  const byHand = new Interruption('close', 'GitHub');
  let ended: 'merged' | 'closed' | undefined;
  const source = { service: 'github', repository: delivery.to.repository } as const;
  job.pullRequest = follow(job, source, pullRequestTarget(delivery.number), ({ reading }) => {
    if (reading?.kind !== 'pr' || reading.state === 'open') return;
    ended = reading.state;
    if (job.interruption?.kind !== 'close') job.interruption = byHand;
  });
  const next = await stage();
  job.pullRequest.stop();
  job.pullRequest = undefined;
  if (job.interruption === byHand) job.interruption = undefined;
  return ended && next !== 'done' ? endAs(job, ended) : next;
}

/** One step on the way from an approved commit to a merged pull request. */
export async function deliver(job: Job): Promise<Stage> {
  const { state, task } = job;
  const delivery = state.delivery as Delivery;
  await standStill(job);
  if (await sitOutPause(job)) return 'deliver';
  state.force = false;
  if (delivery.published !== task.head || !job.pullRequest) return publish(job, delivery);

  await tellTracker(job, 'in_review');
  return respond(job, delivery, job.pullRequest);
}

async function publish(job: Job, delivery: Delivery): Promise<Stage> {
  const { task } = job;
  const head = task.head as string;
  const text = clip(task.summary, 4000);
  if (delivery.accounts.at(-1)?.text !== text) delivery.accounts.push({ head, text });
  // The first account is of the change as a whole, so it stays.
  delivery.accounts.splice(1, delivery.accounts.length - KEPT_ACCOUNTS);
  job.publish();
  await makeWorktree(job);
  const result = await remotely(job, attached('push, and show the pull request').publishBranch(task, delivery));
  if (!result) return 'deliver';
  if ('retarget' in result) return afterRetarget(job, delivery, result.retarget);
  if ('moved' in result) {
    delivery.pushed = result.moved.contains ?? delivery.pushed;
    return afterMove(job, result.moved, 'what others pushed');
  }

  const { number, url, state: standing } = result.pull;
  const opened = task.pr?.number !== number;
  task.pr = { number, url };
  if (standing !== 'OPEN') return endAs(job, standing === 'MERGED' ? 'merged' : 'closed');
  if (delivery.pushed !== head || opened) {
    job.event(opened ? 'pr_opened' : 'pr_updated', { pr: number, head });
    delivery.pendingSince = undefined;
  }
  Object.assign(delivery, { number, pushed: head, published: head });
  return 'deliver';
}

/** Does what the pull request's present state asks for. */
async function respond(job: Job, delivery: Delivery, news: Following): Promise<Stage> {
  const { task } = job;
  await job.until(() => news.latest !== undefined);
  const sighting = news.latest;
  if (sighting?.stale) {
    await sitOutStale(job, news, sighting);
    return 'deliver';
  }
  if (sighting?.reading?.kind !== 'pr') {
    const reason = `GitHub no longer has ${task.pr?.url}. Resume to open a new pull request.`;
    await askWhileOpen(job, { type: 'policy_escalation', reason }, () => news.latest?.reading?.kind === 'pr');
    delivery.published = undefined;
    return 'deliver';
  }

  const { ci, head } = sighting.reading;
  delivery.hadChecks ||= ci.reported;
  if (ci.verdict === 'none') delivery.unchecked = head;
  const step = nextStep(sighting.reading, delivery, task);
  const moot: Situation['moot'] = () => {
    const reading = news.latest?.reading;
    if (news.latest === sighting) return false;
    // A question to a person stays open through an outage; a wait shows the outage.
    if (news.latest?.stale) return task.action === null;
    return reading?.kind !== 'pr' || isOvertaken(step, reading, delivery, task);
  };
  return takeStep({ job, delivery, moot }, step);
}

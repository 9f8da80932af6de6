// What an intake does with its poller's latest reading. That only says where to look: each issue is read afresh.
import { randomUUID } from 'node:crypto';
import { judgeLabelled as judgeOnGitHub } from '../../adapters/github/labels';
import { judgeLabelled as judgeOnLinear } from '../../adapters/trackers/linear-labels';
import { LaybyError, messageOf } from '../../domain/errors';
import { type Intake, orderName } from '../../domain/orders/order';
import { describeFault, RemoteFault } from '../../domain/remote/fault';
import type { Issue } from '../../domain/remote/issue';
import type { LabelledReading, LabelVerdict } from '../../domain/remote/labels';
import { pullRequestTarget } from '../../domain/remote/readings';
import { type Task, TEXT_LIMITS } from '../../domain/task/task';
import { clip } from '../../domain/text';
import type { Engine } from '../../engine/engine';
import { latestPoll, noteOnOrder, openTasksOf, problemAfter } from '../../engine/orders/orders';
import { requireEnv } from '../../home/environments';
import { markTaken, wasTaken } from '../../home/order-files';
import { inTurn } from '../../system/in-turn';
import type { Daemon } from '../context';
import { fromIssue } from '../tasks/add-all';
import { addTaskFor } from './order';

type Listed = LabelledReading['issues'];

function judge({ id, source, label }: Intake, key: string): Promise<LabelVerdict> {
  const env = requireEnv(orderName('intake', id));
  return source.service === 'linear'
    ? judgeOnLinear(env, key, label)
    : judgeOnGitHub({ repository: source.repository, env }, key, label);
}

/** The listed issues that have had no task, and are not known not to count. */
export const waitingIssues = ({ ignored }: Intake, listed: Listed): Listed =>
  listed.filter(
    ({ id, key, updated }) => !wasTaken(id) && !ignored.some((each) => each.key === key && each.updated === updated),
  );

/** A merge closes the issue a moment before the task ends. */
function isMerged({ view }: Engine, { pr, events }: Task): boolean {
  if (!pr) return false;
  const readings = view.list('poller').map(({ parts }) => parts[pullRequestTarget(pr.number)]?.reading);
  return (
    events.some(({ type }) => type === 'pr_merged') ||
    readings.some((reading) => reading?.kind === 'pr' && reading.url === pr.url && reading.state === 'merged')
  );
}

/** A task that already waits for a person is parked once it goes on. */
async function parkWithdrawn(engine: Engine, intake: Intake, listed: Listed): Promise<void> {
  const unlisted = openTasksOf(engine, 'intake', intake.id).filter(
    ({ issue }) => !listed.some(({ key }) => key === issue?.key),
  );
  intake.parked = intake.parked.filter((id) => unlisted.some((task) => task.id === id));
  for (const task of unlisted) {
    if (!task.issue || task.action || intake.parked.includes(task.id) || isMerged(engine, task)) continue;
    const verdict = await judge(intake, task.issue.key);
    if (!('withdrawn' in verdict)) continue;
    const reason = `The issue ${task.issue.key} ${verdict.withdrawn}. Close the task, or resume it to go on all the same.`;
    const park = { now: true, reason, request: randomUUID(), by: 'the intake' };
    await engine.workflows.request('task', task.id, 'park', park, engine.stopping).then(
      () => intake.parked.push(task.id),
      // It has just finished, or asked a person itself.
      (error) => (error instanceof LaybyError && error.kind === 'not_allowed' ? undefined : Promise.reject(error)),
    );
  }
}

/** Gives the open task that the issue has already, if that is why it gets none. */
async function take(daemon: Daemon, intake: Intake, issueId: string, issue: Issue): Promise<string | undefined> {
  const tasks = daemon.engine.view.list('task').filter((task) => task.issue?.url === issue.url);
  const byHand = tasks.find((task) => !task.intake && task.status !== 'closed');
  if (byHand && byHand.status !== 'done') return byHand.id;
  if (!byHand && !tasks.some((task) => task.intake)) {
    await addTaskFor(daemon, 'intake', intake, {
      // The same on every host, so that two in a fleet add one task.
      request: `intake ${issueId}`,
      origin: { intake: intake.id },
      by: `the intake of ${intake.label}`,
      taskFrom(options) {
        const task = fromIssue({ ...options, body: '' }, issue, daemon);
        return { ...task, body: clip([options.body, task.body].filter(Boolean).join('\n\n'), TEXT_LIMITS.body) };
      },
    });
  }
  markTaken(issueId, issue.url);
  return undefined;
}

async function takeWaiting(daemon: Daemon, intake: Intake, listed: Listed): Promise<void> {
  const hasEnded = (id: string): boolean => !daemon.engine.view.entry('task', id)?.open;
  intake.ignored = intake.ignored.filter(
    ({ key, updated, task }) =>
      !(task && hasEnded(task)) && listed.some((each) => each.key === key && each.updated === updated),
  );
  for (const { id, key, updated } of waitingIssues(intake, listed)) {
    if (openTasksOf(daemon.engine, 'intake', intake.id).length >= intake.max_open) return;
    const verdict = await judge(intake, key);
    if ('withdrawn' in verdict) continue;
    if ('ignored' in verdict) intake.ignored.push({ key, updated, reason: verdict.ignored });
    const task = 'issue' in verdict && (await inTurn('issues', () => take(daemon, intake, id, verdict.issue)));
    if (task) intake.ignored.push({ key, updated, task, reason: `it already has the task ${task}` });
  }
}

const isOutage = (error: unknown): boolean =>
  error instanceof RemoteFault
    ? error.fault.kind !== 'refused'
    : error instanceof LaybyError && error.details.code === 'REMOTE_UNAVAILABLE';

/** Throws if it should be tried again later. */
export async function takeIssues(daemon: Daemon, stored: Intake): Promise<void> {
  const { engine } = daemon;
  const intake = structuredClone(stored);
  const { reading, stale } = latestPoll(engine, intake) ?? {};
  try {
    if (stale?.kind === 'refused') intake.problem = problemAfter(intake, describeFault(stale));
    if (stale || reading?.kind !== 'labelled') return;
    await parkWithdrawn(engine, intake, reading.issues);
    await takeWaiting(daemon, intake, reading.issues);
    intake.problem = null;
  } catch (error) {
    if (!isOutage(error)) intake.problem = problemAfter(intake, messageOf(error));
    throw error;
  } finally {
    const { ignored, parked, problem } = intake;
    if (JSON.stringify(intake) !== JSON.stringify(stored))
      await noteOnOrder(engine, 'intake', intake.id, { fields: { ignored, parked, problem } });
  }
}

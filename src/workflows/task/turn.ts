import type { GateCommand } from '../../domain/agent/account';
import type { Role, RunReport, Stop } from '../../domain/agent/agent';
import { MOST_DENIALS, withDenials } from '../../domain/agent/denials';
import { coversOneModel, modelGate } from '../../domain/agent/model-gate';
import { RESPONSE_TO } from '../../domain/agent/stop-policy';
import { backoff } from '../../domain/backoff';
import { EXIT } from '../../domain/errors';
import { conversationTotals } from '../../domain/quota/budget';
import { setFields } from '../../domain/set-fields';
import type { Continuity } from '../../domain/task/activity-inputs';
import { promptInput } from '../../domain/task/activity-inputs';
import { CAUSE_OF_STOP } from '../../domain/task/causes';
import { type Conversation, profileFor } from '../../domain/task/state';
import { addEvent, addUsage } from '../../domain/task/timeline';
import { clip } from '../../domain/text';
import { SECOND } from '../../domain/time';
import { longActivity, shortActivity } from '../common/activities';
import { replaysFirstRelease } from '../common/first-release';
import { settledFlag, waitUntil } from '../common/signals';
import { type Admitted, admit } from './admission';
import { askPerson, countFailure } from './ask-person';
import type { TaskContext } from './context';
import { expectNotes, notesToActOn, recordHearings } from './notes';
import { leaveGates } from './resources';
import { beginRun, giveWay } from './runs';
import { waitForYields } from './yields';

// How long a stopped run's report is waited for.
const LAST_REPORT_MS = 15 * SECOND;

/** One attempt at an agent's turn. Returns its report if it finished; otherwise handles the stop. */
export async function agentTurn(
  context: TaskContext,
  role: Role,
): Promise<(RunReport & { profile: string }) | undefined> {
  await waitForYields(context);
  const admitted = await admit(context, role);
  if (!admitted) return undefined;
  const { state } = context;
  const previous = state.conversations[role];
  const resumed = previous?.login === admitted.facts.login ? previous : undefined;
  const report = await runAgent(context, role, admitted, resumed);
  if (!report) return undefined;
  await reportToAccount(context, admitted, report);

  const response = RESPONSE_TO[report.stop];
  const reason = `The ${role} (${admitted.profile}) stopped, ${report.stop.replace('_', ' ')}: ${report.reason}`;
  if (response === 'wait_for_admission') return undefined;
  state.backoffsInRow = response === 'back_off' ? state.backoffsInRow + 1 : 0;
  // Caps and outages have a budget of their own.
  if (response !== 'back_off' && response !== 'wait_for_reset') state.countedRuns++;
  if (state.yields.length > 0 && (response === 'go_on' || report.stop === 'failed')) {
    if (state.yields.some(({ on }) => on === 'wait')) state.yieldsInRow++;
    // A script may exit with a yield's exit code, which is not a failure.
    const failed = report.stop === 'failed' && report.exitCode !== EXIT.yielded;
    if (failed && !replaysFirstRelease()) await countFailure(context, reason);
    return undefined;
  }
  if (response === 'go_on') state.yieldsInRow = 0;
  if (response === 'go_on') {
    const summary = role === 'developer' ? withDenials(report.summary, state.denied) : report.summary;
    return { ...report, summary, profile: admitted.profile };
  }
  if (response === 'back_off') {
    const until = Math.max(
      Date.now() + backoff(state.limits, state.backoffsInRow),
      report.until ? Date.parse(report.until) : 0,
    );
    state.backoff = { reason: report.stop === 'throttled' ? 'throttled' : 'outage', until, detail: report.reason };
  } else if (response === 'ask') {
    const account = report.stop === 'auth' ? admitted.facts.account : undefined;
    await askPerson(context, { type: 'policy_escalation', cause: CAUSE_OF_STOP[report.stop], reason, account });
  } else if (response === 'new_conversation' && resumed) delete state.conversations[role];
  else if (response !== 'wait_for_reset') await countFailure(context, reason);
  return undefined;
}

async function runAgent(
  context: TaskContext,
  role: Role,
  admitted: Admitted,
  resumed: Conversation | undefined,
): Promise<RunReport | undefined> {
  const { state, task } = context;
  const { profile, facts, account, generation, isProbe } = admitted;
  const takesOver = role === 'developer' && state.developed;
  const continuity: Continuity = resumed
    ? resumed.briefed
      ? 'briefed'
      : 'unbriefed'
    : takesOver
      ? 'hand_over'
      : 'first';
  const step = beginRun(context, { kind: role, profile });
  const promptNotes = notesToActOn(context, role);
  const started = await context.interruptible(() =>
    shortActivity(`start the ${role}`).startAgent(
      promptInput(state, resumed?.id),
      step,
      continuity,
      resumed?.id,
      admitted.terms,
    ),
  );
  if (started === 'held') return giveWay(context);
  expectNotes(context, role, promptNotes, Boolean(started?.hasMailbox));
  setFields(state, {
    pendingResume: undefined,
    backoff: undefined,
    developed: state.developed || role === 'developer',
  });
  const fallback_for = profile === profileFor(task, role) ? undefined : profileFor(task, role);
  context.event({ type: 'run_started', role, profile, round: task.round, resumed: resumed && true, fallback_for });

  const watching = longActivity(`${role} ${profile}, round ${task.round}`).watchAgent({
    task: task.id,
    run: step.run,
    promptNotes,
    limitMs: state.limits[role === 'reviewer' ? 'reviewer' : 'developer'],
    silenceMs: state.limits.silence,
    before: resumed?.totals,
    lifts: isProbe ? { account, generation } : undefined,
  });
  const report = await context
    .unlessInterrupted(watching, () => context.firstRelease.reportOf(step.run))
    .catch((error) => (context.interruption ? stopForOperator(context, role, watching) : Promise.reject(error)));

  task.running = null;
  task.last_stop = report.stop;
  addUsage(task, step, report, resumed?.totals);
  const id = report.conversation ?? resumed?.id;
  const yielded = state.yields.length > 0;
  if (report.stop === 'finished' || (yielded && report.stop === 'failed')) state.yieldResults = [];
  const briefed = report.stop === 'finished' || (resumed?.briefed ?? false);
  // A kill, a cap or an outage between two failures says nothing about the conversation.
  const failed = report.stop === 'failed' ? !yielded : report.stop !== 'finished' && resumed?.failed;
  // The API may refuse a conversation's history for good.
  const abandoned = report.stop === 'failed' && failed && resumed?.failed && !replaysFirstRelease();
  // An interrupted review resumes its conversation; each new review starts a new one.
  const reviewed = role === 'reviewer' && report.stop === 'finished' && !yielded;
  if (abandoned || reviewed) delete state.conversations[role];
  else if (id)
    state.conversations[role] = {
      id,
      login: facts.login,
      briefed,
      failed,
      totals: conversationTotals(report.tokens, resumed?.totals),
    };
  recordDenials(context, role, report);
  recordHearings(context, report, id);
  const { stop, until } = report;
  context.event({
    type: 'run_ended',
    role,
    profile,
    stop,
    until: until ?? undefined,
    reason: stop === 'finished' ? undefined : clip(report.reason, 200),
  });
  context.throwIfInterrupted();
  return report;
}

function recordDenials({ state, task }: TaskContext, role: Role, { denied = [] }: RunReport): void {
  const known = (role === 'developer' && state.denied) || [];
  const news = denied.filter((denial) => !known.includes(denial));
  if (news.length === 0) return;
  if (role === 'developer') state.denied = [...known, ...news].slice(-MOST_DENIALS);
  addEvent(task, { type: 'denied', role, reason: clip(news.join('; '), 400) });
}

/** Stops the run and waits for its report, which has the conversation to resume and the tokens to count. */
async function stopForOperator(context: TaskContext, role: Role, watching: Promise<RunReport>): Promise<RunReport> {
  await shortActivity(`stop the ${role}`).stopRuns(context.task.id);
  if (replaysFirstRelease()) return watching;
  const hasSettled = settledFlag(watching);
  if (!(await waitUntil(hasSettled, Date.now() + LAST_REPORT_MS, 'the report of the stopped run')))
    context.throwIfInterrupted();
  return watching;
}

/** Reports usage and caps to the account. A cap closes the gate before the slot is freed, so no other task hits it. */
async function reportToAccount(
  context: TaskContext,
  { account: admittedBy, generation, generations, isProbe, profile, facts }: Admitted,
  report: RunReport,
): Promise<void> {
  const { windowUse: usage, overage } = report;
  const sendCommand = (gate: string, command: GateCommand): Promise<void> =>
    shortActivity(`tell the account ${gate}`).tellGate(gate, command);
  // Only the run of an earlier layby leaves this to the workflow.
  const reachedPauseAt = usage?.until && typeof facts.pauseAt === 'number' && usage.percent >= facts.pauseAt;
  let cap: Omit<Stop, 'stop'> | undefined;
  if (report.stop === 'usage_capped') cap = report;
  else if (overage && !facts.payPerUse) cap = overage;
  else if (report.reserve) cap = report.reserve;
  else if (reachedPauseAt)
    cap = {
      ...usage,
      reason: `${Math.round(usage.percent)}% of the window is used, and pause_at is ${facts.pauseAt}.`,
    };

  if (usage) await sendCommand(facts.account, { do: 'measure', usage });
  if (cap) {
    const { until, window, reason } = cap;
    context.firstRelease.forgetGates();
    const gate = coversOneModel(window) ? modelGate(facts.account, profile, facts.model) : facts.account;
    await sendCommand(gate, {
      do: 'close',
      generation: generations?.[gate] ?? generation,
      until,
      window,
      reason,
      limits: context.state.limits,
    });
  } else if (isProbe && report.stop === 'finished') await sendCommand(admittedBy, { do: 'lift', generation });
  await leaveGates(context);
}

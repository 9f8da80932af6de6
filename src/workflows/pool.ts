import { continueAsNew, defineQuery, defineUpdate, setHandler, workflowInfo } from '@temporalio/workflow';
import { Line } from '../domain/pool/line';
import {
  APPLY_UPDATE,
  EMPTY_POOL_MS,
  type PoolBatch,
  type PoolState,
  type PoolStep,
  poolScopeOf,
  SINCE_QUERY,
} from '../domain/pool/messages';
import { advance, ticketExpiry } from '../domain/pool/queue';
import type { PoolChange } from '../domain/pool/ticket';
import { splitWorkflowId } from '../domain/records';
import { upgradePoolCommand } from '../domain/upgrades';
import { Nudges } from './common/nudges';
import { notifyView, showInUi } from './common/publisher';
import { historyIsLong, waitUntil } from './common/signals';

const KEPT_STEPS = 200;
// Only the whole pool is sure to fit one payload; many steps together may not.
const MAX_CHANGES = 500;

/** One queue and its grants. Nothing else decides who is next. */
export async function poolWorkflow(input: PoolState | undefined): Promise<void> {
  if (!input) return;
  const line = new Line(input.snapshot);
  const steps: PoolStep[] = [];
  const workflowByTicket = new Map(line.all().map(({ id, workflow }) => [id, workflow]));
  const nudges = new Nudges();
  let seq = input.seq;
  let nextExpiry = 0;

  function step({ commands, settings = line.settings }: PoolBatch): PoolStep {
    line.settings = settings;
    const changes = advance(line, commands.map(upgradePoolCommand), Date.now());
    const newStep = { from: seq, seq: Math.max(seq + 1, Date.now()), settings, changes };
    seq = newStep.seq;
    if (steps.push(newStep) > KEPT_STEPS) steps.shift();
    // A workflow that has just joined reads the outcome from the answer.
    const joining = new Set(commands.map((command) => command.do === 'join' && command.ticket.id));
    for (const change of changes) handleChange(change, joining);
    updateUiLabel();
    notifyView(seq);
    return newStep;
  }

  function handleChange(change: PoolChange, joining: Set<string | false>): void {
    const id = 'put' in change ? change.put.id : change.gone;
    const workflow = 'put' in change ? change.put.workflow : workflowByTicket.get(id);
    if ('put' in change) {
      workflowByTicket.set(id, workflow);
      nextExpiry = Math.min(nextExpiry, ticketExpiry(change.put));
    } else workflowByTicket.delete(id);
    const needsNudge = 'put' in change ? change.put.standing.state === 'granted' : change.why !== 'released';
    if (workflow && needsNudge && !joining.has(id)) nudges.send(workflow);
  }

  function updateUiLabel(): void {
    const summary = `${line.used} of ${line.settings.capacity} in use, ${line.places.length} in line`;
    showInUi({ summary, status: 'open', host: poolScopeOf(splitWorkflowId(workflowInfo().workflowId).id) });
  }

  setHandler(defineUpdate<PoolStep, [PoolBatch]>(APPLY_UPDATE), step, {
    validator: (batch) => {
      if (!batch) throw new Error('the update did not authenticate');
    },
  });
  setHandler(defineQuery<PoolStep[] | PoolState, [number]>(SINCE_QUERY), (knownSeq) => {
    if (knownSeq === seq) return [];
    const missed = steps.filter(({ from }) => from >= knownSeq);
    const changes = missed.reduce((sum, step) => sum + step.changes.length, 0);
    return missed[0]?.from === knownSeq && changes <= MAX_CHANGES ? missed : { seq, snapshot: line.snapshot() };
  });
  updateUiLabel();

  for (;;) {
    const [planned, seqBefore] = [
      line.all().reduce((soonest, t) => Math.min(soonest, ticketExpiry(t)), Date.now() + EMPTY_POOL_MS),
      seq,
    ];
    nextExpiry = planned;
    const shouldContinueAsNew = (): boolean => historyIsLong() && nudges.delivered;
    const woken = await waitUntil(
      () => nextExpiry < planned || shouldContinueAsNew(),
      planned,
      'the next hold or age to run out',
    );
    if (shouldContinueAsNew()) return continueAsNew({ seq, snapshot: line.snapshot() } satisfies PoolState);
    if (woken) continue;
    // A pool that has been empty for that long ends; the next ticket starts it again.
    if (workflowByTicket.size === 0 && seq === seqBefore) return;
    step({ commands: [] });
  }
}

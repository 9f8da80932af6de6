import { allHandlersFinished, defineUpdate, setHandler } from '@temporalio/workflow';
import { advance, type LandingSteps, settle } from '../../domain/landing/advance';
import { describeLine } from '../../domain/landing/describe';
import { applyCommand, forget, type Line, type LineCommand, nextBatch, type Standing } from '../../domain/landing/line';
import { workflowIdOf } from '../../domain/records';
import { TEMPORAL_OPERATOR } from '../../domain/requests';
import { SECOND } from '../../domain/time';
import { failureOf, longActivity } from '../common/activities';
import { onCancelRequest } from '../common/cancellation';
import { Nudges } from '../common/nudges';
import { Publisher } from '../common/publisher';
import { historyIsLong, waitUntil } from '../common/signals';
import { Trials } from './trials';

// Work often follows at once, and the line then still knows that its base is green.
const LINGER_MS = 30 * SECOND;

/** The merge queue of one repository and base. It runs while any task is in line. */
export async function landingWorkflow(line: Line | undefined): Promise<void> {
  if (!line) return;
  const { id, host, git_dir, base } = line;
  const place = { id, host, git_dir, base };
  const publisher = new Publisher<Line>(
    () => line,
    () => ({ summary: describeLine(line), status: line.batch.length > 0 ? 'landing' : 'idle', host }),
  );
  const [nudges, trials] = [new Nudges(), new Trials(line, place, publisher)];
  const steps: LandingSteps = {
    combine(batch) {
      trials.show('combining');
      const candidates = batch.map(({ task, head, base_commit, squash, needs }) => ({
        task,
        head,
        base_commit,
        squash,
        needs,
      }));
      return longActivity(`combine with ${base}`).combineWork(place, candidates);
    },
    check: (commit, combination, members) => trials.check(commit, combination.tip, members),
    move(combination) {
      trials.show(`moving ${base}`);
      return longActivity(`move ${base}`).moveBase(place, combination);
    },
    tell: (task) => nudges.send(workflowIdOf('task', task), () => forget(line, task)),
  };
  const block = (tasks: string[], reason: string): void => {
    for (const task of tasks) settle(line, task, { state: 'blocked', reason }, steps);
  };

  function apply(command: LineCommand): Standing | undefined {
    const standing = applyCommand(line as Line, command, Date.now());
    publisher.publish();
    return standing;
  }
  setHandler(defineUpdate<Standing | undefined, [LineCommand]>('apply'), apply, {
    validator: (command) => {
      if (!command) throw new Error('the update did not authenticate');
    },
  });
  onCancelRequest(() => {
    line.closedBy = TEMPORAL_OPERATOR;
  });

  const hasWork = (): boolean => line.closedBy !== undefined || nextBatch(line, Date.now()).length > 0;
  const isQuiet = (): boolean => nudges.delivered && allHandlersFinished();
  const isOver = (): boolean => line.entries.length === 0 && isQuiet();
  // The nudges of a run that was terminated may be lost.
  if (line.closedBy) for (const { task } of line.entries) steps.tell(task);
  for (let hasCheckout = true; ; ) {
    if (line.closedBy) {
      await trials.end(true).catch(failureOf);
      const waiting = line.entries.flatMap(({ task, standing }) => (standing.state === 'waiting' ? task : []));
      block(waiting, `The landing was stopped by ${line.closedBy}. Resume to join the line again.`);
      line.closedBy = undefined;
    }
    const batch = nextBatch(line, Date.now());
    if (batch.length > 0) {
      hasCheckout = true;
      await advance(line, batch, steps).catch((error) => block(line.batch, failureOf(error).message));
    } else if (hasCheckout && line.expected.length === 0) {
      hasCheckout = false;
      trials.show('removing its checkout');
      await longActivity('remove the checkout').removeLineCheckout(place).catch(failureOf);
    }
    trials.show(undefined);
    if (historyIsLong()) {
      await waitUntil(isQuiet);
      return publisher.continueAsNew(line);
    }
    if (batch.length > 0) continue;

    const [until, wasEmpty] = [line.expectedUntil, line.entries.length === 0];
    const isExpecting = line.expected.length > 0;
    const deadline = isExpecting ? until : wasEmpty ? Date.now() + LINGER_MS : undefined;
    const hasChanged = (): boolean =>
      hasWork() || historyIsLong() || line.expectedUntil !== until || (line.entries.length === 0) !== wasEmpty;
    if (await waitUntil(hasChanged, deadline, isExpecting ? 'the other tasks' : 'more work')) continue;
    if (isExpecting) line.expected = [];
    else if (isOver()) return publisher.publishEnd();
  }
}

import { defineUpdate, setHandler } from '@temporalio/workflow';
import type { GateAnswer } from '../domain/agent/account';
import {
  type Account,
  accountOf,
  admits,
  advanceGate,
  type Gate,
  type GateCommand,
  nextChange,
} from '../domain/agent/account';
import { workflowIdOf } from '../domain/records';
import { replaysFirstRelease } from './common/first-release';
import { Nudges } from './common/nudges';
import { Publisher } from './common/publisher';
import { historyIsLong, waitUntil } from './common/signals';

/** One agent login's usage cap. It owns the reset timer and wakes one task to probe; the daemon wakes the rest. */
export async function accountWorkflow(gate: Gate | undefined): Promise<void> {
  if (!gate) return;
  const publisher = new Publisher<Account>(
    () => accountOf(gate, Date.now()),
    ({ state, cap, waiting }) => ({
      status: state,
      summary: cap ? `${state} until ${cap.until}, ${waiting} waiting` : 'open',
    }),
    ['series'],
  );
  const nudges = new Nudges();

  const apply = (command?: GateCommand): void => {
    const { generation, waiters } = gate;
    const prober = advanceGate(gate, command, Date.now());
    const changed = gate.generation !== generation || (command?.do === 'lift' && !gate.cap);
    const toWake = changed && replaysFirstRelease() ? waiters : [];
    for (const task of prober === undefined ? toWake : [...toWake, prober])
      nudges.send(workflowIdOf('task', task), () => apply({ do: 'withdraw', task }));
    publisher.publish();
  };

  const answer = (command: GateCommand): GateAnswer => {
    apply(command);
    // Each answer is stored in history.
    const { series, ...account } = accountOf(gate, Date.now());
    return { account, admitted: command.do === 'admit' && admits(gate, command.task) };
  };

  setHandler(
    defineUpdate<GateAnswer | GateAnswer[], [GateCommand | GateCommand[]]>('apply'),
    (commands) => (Array.isArray(commands) ? commands.map(answer) : answer(commands)),
    {
      validator: (commands) => {
        if (!commands) throw new Error('the update did not authenticate');
      },
    },
  );

  for (;;) {
    apply();
    const planned = nextChange(gate, Date.now());
    const shouldContinueAsNew = (): boolean => historyIsLong() && nudges.delivered;
    await waitUntil(
      () => shouldContinueAsNew() || nextChange(gate, Date.now()) !== planned,
      planned,
      'the reset, or the end of a probe',
    );
    if (shouldContinueAsNew()) return publisher.continueAsNew(gate);
  }
}

import { z } from 'zod';
import { word } from '../../../config/fields';
import { LaybyError } from '../../../domain/errors';
import type { LeaseStatus } from '../../../domain/lease/lease';
import { stackUpCommand } from '../../../domain/next-commands';
import { workflowIdOf } from '../../../domain/records';
import { nodeId } from '../../../domain/wait/node-ids';
import { defineCondition } from './condition';
import { anId } from './keys';

/** For each goal, the states that meet it and those from which it can still be met. */
const GOALS: Record<'provisioning' | 'active' | 'reaped', { met: LeaseStatus[]; onTheWay: LeaseStatus[] }> = {
  provisioning: { met: ['provisioning', 'active', 'idle'], onTheWay: ['queued'] },
  active: { met: ['active', 'idle'], onTheWay: ['queued', 'provisioning'] },
  reaped: { met: ['reaped'], onTheWay: ['queued', 'provisioning', 'active', 'idle', 'reaping'] },
};

export interface LeaseArgs {
  id: string;
  goal: keyof typeof GOALS;
  /** For an agent that yielded in line: what to do once the stack is up. */
  next?: string;
}

export const lease = defineCondition({
  usage: 'lease:id=ID[,state=provisioning|active|reaped]',
  meaning: 'it is in that state (default: granted), or past it on the way',
  keys: z.strictObject({ id: anId, state: word(['provisioning', 'active', 'reaped']).default('provisioning') }),
  resolve: ({ id, state }, { engine }): LeaseArgs => ({
    id: engine.view.find('lease', id, 'layby stack list').id,
    goal: state,
  }),
  topics: ({ id }) => [workflowIdOf('lease', id)],
  evaluate({ id, goal, next }, { engine }) {
    const found = engine.view.find('lease', id, 'layby stack list').value;
    const { state, stack, slot, ended } = found;
    if (GOALS[goal].met.includes(state)) return { facts: { lease_id: id, state, stack, slot, next } };
    if (GOALS[goal].onTheWay.includes(state)) return undefined;
    const why = goal === 'reaped' ? 'its teardown was not proven' : (ended?.reason ?? `it is ${state}`);
    throw new LaybyError('lease_lost', `The lease ${id} will not be ${goal}: ${why}.`, {
      recovery: goal === 'reaped' ? `layby stack done ${id} --reap` : stackUpCommand(found),
      fields: { lease_id: id, state },
    });
  },
  awaits: ({ id, goal }) => (goal === 'reaped' ? undefined : { node: nodeId.place(id) }),
  pendingFacts({ id }, { engine }) {
    const found = engine.view.get('lease', id);
    return found && { state: found.state, queue_position: engine.pools.line(found.pool_id).position(id) };
  },
});

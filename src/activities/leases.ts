import { cancellationSignal } from '@temporalio/activity';
import type { Lease, LeaseEnd } from '../domain/lease/lease';
import type { StepInput } from '../domain/task/activity-inputs';
import type { Engine } from '../engine/engine';
import type { LeaseClaim } from '../engine/leases/claim';
import { pickPorts } from '../engine/leases/ports';
import { bringUp, checkStack } from '../engine/leases/provision';
import { removeLeaseFiles, tearDown } from '../engine/leases/teardown';
import { claimTaskStack, isLeaseActive, releaseTaskStack } from '../engine/tasks/stacks';

export interface LeaseActivities {
  pickPorts(lease: Lease): Promise<Lease['ports']>;
  /** This and `checkStack` return why the lease must end, or undefined on success. */
  bringUp(lease: Lease, limitMs: number): Promise<LeaseEnd | undefined>;
  checkStack(lease: Lease): Promise<LeaseEnd | undefined>;
  /** Returns the leftovers: whatever could not be verified as removed. */
  tearDown(lease: Lease, attempt: number, limitMs: number): Promise<string[]>;
  forgetStack(lease: Lease): Promise<void>;
  /** Puts a held place back in line, with no waiting process attached. */
  resumePlace(lease: Lease): Promise<void>;
  claimTaskStack(input: StepInput, request: string): Promise<LeaseClaim>;
  releaseTaskStack(input: StepInput): Promise<void>;
  keepsLease(id: string, checkHealth: boolean): Promise<boolean>;
}

export const leaseActivities = (engine: Engine): LeaseActivities => ({
  pickPorts: (lease) => pickPorts(engine.view, lease),
  bringUp: (lease, limitMs) => bringUp(lease, limitMs, cancellationSignal()),
  checkStack: (lease) => checkStack(lease, cancellationSignal()),
  tearDown: (lease, attempt, limitMs) => tearDown(lease, attempt, limitMs, cancellationSignal()),
  forgetStack: removeLeaseFiles,
  async resumePlace({ id, pool_id }) {
    await engine.pools.apply(pool_id, { do: 'amend', id, unset: ['waiter', 'within'] }, { do: 'resume', id });
  },
  claimTaskStack: (input, request) => claimTaskStack(engine, input, request),
  releaseTaskStack: (input) => releaseTaskStack(engine, input),
  keepsLease: (id, checkHealth) => isLeaseActive(engine, id, checkHealth),
});

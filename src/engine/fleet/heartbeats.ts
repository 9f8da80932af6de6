import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionInfo } from '@temporalio/client';
import { lastValidConfig } from '../../config/home-config';
import type { Outage } from '../../domain/caller';
import { LaybyError } from '../../domain/errors';
import type { HostState } from '../../domain/fleet/host';
import {
  cutoffAfter,
  HEARTBEAT_SIGNAL,
  type Heartbeat,
  HOST_FORGOTTEN,
  type HostInfo,
  hostQueue,
  nameWasTaken,
  newHost,
} from '../../domain/fleet/host';
import type { PoolState } from '../../domain/pool/messages';
import { splitWorkflowId, workflowIdOf } from '../../domain/records';
import { iso } from '../../domain/time';
import { type Cutoff, cutoff } from '../../home/fleet-locks';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import type { Engine } from '../engine';
import { isNotFound } from '../temporal/errors';
import { WORKFLOW_TASK_TIMEOUT } from '../temporal/workflow-client';
import { hostFacts } from './facts';

const BEATS_PER_SILENCE_TIMEOUT = 4;
const TICK_MS = 500;
const LAST_BEAT_TIMEOUT_MS = 1500;

/** Claims this daemon's host name and sends its heartbeats. */
export class HeartbeatSender {
  private readonly workflowId: string;
  private epoch = 0;
  private announcedFacts = '';
  private lastBeatAt = 0;
  private leaving = false;

  constructor(
    private readonly engine: Engine,
    private readonly homeId: string,
  ) {
    this.workflowId = workflowIdOf('host', engine.host);
  }

  /** Claims the name, or throws if another home has it. Needs no worker, so it runs before any worker polls. */
  async claim(): Promise<void> {
    const { host: name, view, loader, workflows, fleetQueue } = this.engine;
    await loader.read(this.workflowId);
    const known = view.entry('host', name);
    const foreign = known && known.value.home.id !== this.homeId;
    const copied = known?.value.state === 'live' && known.value.home.path !== inHome();
    if (known?.open && (foreign || copied)) throw this.nameTakenError();
    this.epoch = (known?.value.epoch ?? 0) + 1;
    if (known?.open) return;

    if (foreign) await this.deleteInheritedWorkflows();
    const state: HostState = { host: newHost(this.facts()), verdicts: [] };
    const options = { record: state.host, afterSeq: known?.seq ?? 0, taskQueue: fleetQueue };
    if (!(await workflows.start('host', name, state, options))) await this.claim();
  }

  /** Sends heartbeats until the engine stops. Rejects if another daemon has taken the name. */
  async run(): Promise<void> {
    const { view, host, outages, stopping } = this.engine;
    let outage: Outage | undefined;
    for (; !stopping.aborted; await sleep(TICK_MS)) {
      const record = view.get('host', host);
      if (record && nameWasTaken(record, this.facts())) throw this.nameTakenError();
      const from = iso();
      try {
        // Uses the wall clock, so that a machine sends a heartbeat as soon as it wakes from sleep.
        const due =
          Math.abs(Date.now() - this.lastBeatAt) >= lastValidConfig().fleet.silent_after / BEATS_PER_SILENCE_TIMEOUT;
        if (!due) continue;
        await this.beat();
        if (outage) outage.to = iso();
        outage = undefined;
      } catch (error) {
        if (error instanceof LaybyError && error.kind === 'not_allowed') throw error;
        if (!outage) {
          log('Temporal cannot be reached', error);
          outage = { source: 'temporal', from };
          outages.push(outage);
        }
      }
    }
  }

  /** Sends a heartbeat at once if config.yaml has changed this host's facts. */
  async announce(): Promise<void> {
    if (JSON.stringify(this.facts()) !== this.announcedFacts) await this.beat();
  }

  async sendLastHeartbeat(): Promise<void> {
    this.leaving = true;
    await Promise.race([this.send({ facts: this.facts(), last: true }).catch(() => {}), sleep(LAST_BEAT_TIMEOUT_MS)]);
  }

  /** An earlier cutoff is saved before the heartbeat is sent; a later one only after Temporal has stored it. */
  private async send(beat: Heartbeat): Promise<void> {
    const next = cutoffAfter(beat, Date.now());
    if (next.endAt < (cutoff.read()?.endAt ?? Number.POSITIVE_INFINITY)) this.saveCutoff(next);
    await this.engine.workflows.signal(this.workflowId, HEARTBEAT_SIGNAL, beat);
    if (!this.leaving) this.saveCutoff(next);
  }

  /** Only logs a failure: a full disk must not stop the heartbeats. */
  private saveCutoff(next: Cutoff): void {
    try {
      cutoff.write(next);
    } catch (error) {
      log('could not note when the fleet-wide locks run out', error);
    }
  }

  private facts(): HostInfo {
    return hostFacts(this.engine.host, this.homeId, this.epoch);
  }

  private async beat(): Promise<void> {
    const facts = this.facts();
    try {
      await this.send({ facts });
      this.announcedFacts = JSON.stringify(facts);
      this.lastBeatAt = Date.now();
    } catch (error) {
      if (!isNotFound(error)) throw error;
      // This host was forgotten while it was away.
      await this.claim();
    }
  }

  /** The workflows of a forgotten home refer to files and processes that this home does not have. */
  private async deleteInheritedWorkflows(): Promise<void> {
    const { client, namespace, host, pools } = this.engine;
    const query = `TaskQueue = '${hostQueue(host)}'`;
    const inherited: WorkflowExecutionInfo[] = [];
    for await (const run of client.workflow.list({ query })) inherited.push(run);
    for (const { workflowId, runId } of inherited) {
      const handle = client.workflow.getHandle(workflowId, runId);
      await handle.terminate(HOST_FORGOTTEN).catch((error) => isNotFound(error) || Promise.reject(error));
      await client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution: { workflowId, runId } });
    }
    // Deleting takes a while, and until then a terminated pool would be restored with its tickets.
    for (const workflowId of new Set(
      inherited.flatMap(({ type, workflowId }) => (type === 'pool' ? workflowId : [])),
    )) {
      const empty: PoolState = { seq: 0, snapshot: pools.line(splitWorkflowId(workflowId).id).snapshot() };
      const options = { workflowId, taskQueue: hostQueue(host), workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT } as const;
      await client.workflow.start('pool', { ...options, args: [empty], workflowIdConflictPolicy: 'USE_EXISTING' });
    }
  }

  private nameTakenError(): LaybyError {
    const { host, view } = this.engine;
    const message = `The host name "${host}" belongs to another daemon of this cluster (home ${view.get('host', host)?.home.path}); set another \`host\` in config.yaml, or, if that machine is gone for good, run \`layby host forget ${host}\` on a live host.`;
    return new LaybyError('not_allowed', message, { code: 'HOST_NAME_TAKEN' });
  }
}

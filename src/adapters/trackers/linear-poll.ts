import type { LinearClient, WorkflowState } from '@linear/sdk';
import type { Env } from '../../domain/process';
import { RemoteFault, tryRemote } from '../../domain/remote/fault';
import { labelOfTarget } from '../../domain/remote/labels';
import type { Readings } from '../../domain/remote/readings';
import { setFields } from '../../domain/set-fields';
import { withLinear } from './linear-client';
import { listLabelled } from './linear-labels';

const ISSUES_PER_REQUEST = 50;

/** Reads many issues of one Linear workspace at once. */
export class LinearPoll {
  /** How many requests it has made. */
  requests = 0;
  /** An issue's key changes when it moves to another team; its id does not. */
  private readonly ids = new Map<string, string>();
  private readonly states = new Map<string, WorkflowState>();

  async read(env: Env, targets: string[]): Promise<Readings> {
    const keys = targets.filter((target) => !labelOfTarget(target));
    const readings: Readings = Object.fromEntries(keys.map((key) => [key, { kind: 'missing' }]));
    for (const target of targets) {
      const label = labelOfTarget(target);
      if (label)
        readings[target] = await withLinear(env, (client) =>
          listLabelled(client, label, (count) => {
            this.requests += count;
          }),
        );
    }
    for (const key of keys) if (!this.ids.has(key)) await this.resolveId(env, key);
    const known = keys.filter((key) => this.ids.has(key));
    for (let start = 0; start < known.length; start += ISSUES_PER_REQUEST) {
      const batch = known.slice(start, start + ISSUES_PER_REQUEST);
      setFields(readings, await withLinear(env, (client) => this.readKnown(client, batch)));
    }
    return readings;
  }

  keepOnly(keys: string[]): void {
    for (const key of this.ids.keys()) if (!keys.includes(key)) this.ids.delete(key);
  }

  private async resolveId(env: Env, key: string): Promise<void> {
    this.requests++;
    const issue = await tryRemote(() => withLinear(env, (client) => client.issue(key)));
    if ('value' in issue) this.ids.set(key, issue.value.id);
    else if (issue.fault.kind !== 'refused' || issue.fault.cause !== 'missing') throw new RemoteFault(issue.fault);
  }

  private async readKnown(client: LinearClient, keys: string[]): Promise<Readings> {
    this.requests++;
    const filter = { id: { in: keys.flatMap((key) => this.ids.get(key) ?? []) } };
    const { nodes } = await client.issues({ filter, first: ISSUES_PER_REQUEST, includeArchived: true });
    const readings: Readings = {};
    for (const key of keys) {
      const issue = nodes.find(({ id, trashed }) => id === this.ids.get(key) && !trashed);
      if (!issue?.stateId) continue;
      const { name, type } = await this.stateOf(client, issue.stateId);
      readings[key] = {
        kind: 'issue',
        url: issue.url,
        state: name,
        category: type,
        updated: issue.updatedAt.toISOString(),
      };
    }
    return readings;
  }

  private async stateOf(client: LinearClient, id: string): Promise<WorkflowState> {
    if (!this.states.has(id)) this.requests++;
    const state = this.states.get(id) ?? (await client.workflowState(id));
    this.states.set(id, state);
    return state;
  }
}

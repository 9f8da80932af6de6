// Calls that show whether the server and the worker still work. Neither writes anything.
import { workflowIdOf } from '../../domain/records';
import type { Engine } from '../../engine/engine';
import { grpcStatus, isTransient } from '../../engine/temporal/errors';
import type { ViewEntry } from '../../engine/view/view';
import { waitWhileAwake } from './awake';

// gRPC status codes.
const [RESOURCE_EXHAUSTED, FAILED_PRECONDITION] = [8, 9];

/** One call at a time, so that a slow answer still counts and calls do not pile up on a hung server. */
export class Probe {
  private asking = false;
  private answered = false;

  /** `ask` returns false for a failure that shows no sign of life. */
  constructor(private readonly ask: () => Promise<boolean>) {}

  /** Waits up to `ms` for an answer, possibly to an earlier call. Returns true if `deadline` passes first. */
  async answersWithin(ms: number, deadline: number = Number.POSITIVE_INFINITY): Promise<boolean> {
    if (!this.asking && !this.answered) {
      this.asking = true;
      void this.ask().then((alive) => {
        this.asking = false;
        this.answered = alive;
      });
    }
    const answered = await waitWhileAwake(ms, () => this.answered || Date.now() > deadline);
    this.answered = false;
    return answered;
  }
}

/** Whether the server responds. A rejected request counts as a response. */
const answers = ({ client }: Engine, ms: number, call: () => Promise<unknown>): Promise<boolean> =>
  client.withDeadline(Date.now() + ms, call).then(
    () => true,
    (error) =>
      grpcStatus(error) === RESOURCE_EXHAUSTED || !(isTransient(error) || grpcStatus(error) === FAILED_PRECONDITION),
  );

/** Looks for a workflow that does not exist, which no cache can answer: the call goes as far as the database. */
export function pingServer(engine: Engine, ms: number): Promise<boolean> {
  const request = { namespace: engine.namespace, execution: { workflowId: 'health-check' } };
  return answers(engine, ms, () => engine.client.workflowService.describeWorkflowExecution(request));
}

/** Whether this daemon's worker runs that workflow. In a fleet, workflows that belong to no host may run on any. */
export const runsHere = ({ host, fleet }: Engine, { kind, value }: ViewEntry): boolean =>
  !fleet || (kind !== 'host' && 'host' in value && value.host === host);

/** Queries one of this worker's workflows. After a failure it picks another, since that workflow may be the fault. */
export function createWorkerPing(engine: Engine): (ms: number) => Promise<boolean> {
  const { view, pools, client, namespace, host } = engine;
  let index = 0;
  return async (ms) => {
    const open = view.entries().filter((entry) => entry.open && runsHere(engine, entry));
    const ownPools = pools.ids().filter((id) => id.startsWith(`${host}/`) && pools.line(id).all().length > 0);
    const ids = [
      ...ownPools.map((id) => workflowIdOf('pool', id)),
      ...open.map(({ kind, id }) => workflowIdOf(kind, id)),
    ];
    if (ids.length === 0) return true;
    const execution = { workflowId: ids[index % ids.length] };
    const request = { namespace, execution, query: { queryType: '__temporal_workflow_metadata' } };
    const alive = await answers(engine, ms, () => client.workflowService.queryWorkflow(request));
    if (!alive) index++;
    return alive;
  };
}

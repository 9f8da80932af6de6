// Calls that show whether the server and the worker still work. Neither writes anything.
import { workflowIdOf } from '../../domain/records';
import type { Engine } from '../../engine/engine';
import { grpcStatus, isTransient } from '../../engine/temporal/errors';
import type { ViewEntry } from '../../engine/view/view';
import { whileAwake } from './awake';

const [BUSY, NOT_READY] = [8, 9];

/** One call at a time, so that a slow answer still counts and a hung server gets no crowd. */
export class Probe {
  private asking = false;
  private answered = false;

  /** `ask` gives false for a failure that shows no sign of life. */
  constructor(private readonly ask: () => Promise<boolean>) {}

  /** Waits up to `ms` for an answer, which may be to an earlier call. Reaching `deadline` first proves no silence. */
  async answersWithin(ms: number, deadline: number = Number.POSITIVE_INFINITY): Promise<boolean> {
    if (!this.asking && !this.answered) {
      this.asking = true;
      void this.ask().then((alive) => {
        this.asking = false;
        this.answered = alive;
      });
    }
    const answered = await whileAwake(ms, () => this.answered || Date.now() > deadline);
    this.answered = false;
    return answered;
  }
}

/** A refusal is an answer too. */
const answers = ({ client }: Engine, ms: number, call: () => Promise<unknown>): Promise<boolean> =>
  client.withDeadline(Date.now() + ms, call).then(
    () => true,
    (error) => grpcStatus(error) === BUSY || !(isTransient(error) || grpcStatus(error) === NOT_READY),
  );

/** Looks for a workflow that does not exist, which no cache can answer: the call goes as far as the database. */
export function askServer(engine: Engine, ms: number): Promise<boolean> {
  const request = { namespace: engine.namespace, execution: { workflowId: 'health-check' } };
  return answers(engine, ms, () => engine.client.workflowService.describeWorkflowExecution(request));
}

/** Whether this daemon's worker runs that workflow. In a fleet, those of no one host may be with any. */
export const runsHere = ({ host, fleet }: Engine, { kind, value }: ViewEntry): boolean =>
  !fleet || (kind !== 'host' && 'host' in value && value.host === host);

/** Queries a workflow of this worker's, and after a failure another, since that one may be what is broken. */
export function workerAsker(engine: Engine): (ms: number) => Promise<boolean> {
  const { view, pools, client, namespace, host } = engine;
  let turn = 0;
  return async (ms) => {
    const open = view.entries().filter((entry) => entry.open && runsHere(engine, entry));
    const ownPools = pools.ids().filter((id) => id.startsWith(`${host}/`) && pools.line(id).all().length > 0);
    const ids = [
      ...ownPools.map((id) => workflowIdOf('pool', id)),
      ...open.map(({ kind, id }) => workflowIdOf(kind, id)),
    ];
    if (ids.length === 0) return true;
    const execution = { workflowId: ids[turn % ids.length] };
    const request = { namespace, execution, query: { queryType: '__temporal_workflow_metadata' } };
    const alive = await answers(engine, ms, () => client.workflowService.queryWorkflow(request));
    if (!alive) turn++;
    return alive;
  };
}

import { type Kind, workflowIdOf } from '../../domain/records';
import type { Engine } from '../engine';
import { IdTaken } from './own-id';
import type { StartOptions } from './workflow-client';

const requestOf = (record: object | undefined): unknown => record && 'request' in record && record.request;

/** Starts a workflow whose id is made from a request. The view has its record even if an earlier attempt started it. */
export async function startOnce<K extends Kind>(
  { workflows, loader, view, fleet }: Engine,
  kind: K,
  id: string,
  input: unknown,
  options: StartOptions<K>,
): Promise<void> {
  if (await workflows.start(kind, id, input, options)) return;
  const workflowId = workflowIdOf(kind, id);
  await loader.read(workflowId);
  const storedRequest = requestOf(view.get(kind, id));
  if (storedRequest && storedRequest !== requestOf(options.record)) throw new IdTaken(workflowId);
  // An earlier attempt whose response was lost sent no hint to the other hosts.
  fleet?.hint(workflowId, view.entry(kind, id)?.seq ?? 0);
}

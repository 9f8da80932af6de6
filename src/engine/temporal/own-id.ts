// Ids are short enough to type, so two requests can hash to the same one. The record's `request` tells them apart.

import { LaybyError } from '../../domain/errors';
import { type Records, workflowIdOf } from '../../domain/records';
import { sha256 } from '../../system/hash';
import type { View } from '../view/view';

type RequestedKind = 'task' | 'run' | 'wait' | 'question' | 'lease';

export interface IdRequest<K extends RequestedKind> {
  kind: K;
  request: string;
  /** Whether a record stored without a `request` asks for the same thing, and so counts as this request's. */
  resembles(record: Records[K]): boolean;
}

/** Another request's workflow has the id, and the view did not show that yet. */
export class IdTaken extends Error {}

/** The request for each id whose workflow is about to be started. */
const reserved = new Map<string, string>();

/** The ids that a request may have, in order of preference. */
const candidatesOf = (request: string): string[] => sha256(request).match(/.{8}/g) as string[];

/** The record that an earlier call with this request created, if any. */
export function recordCreatedBy<K extends RequestedKind>(view: View, idRequest: IdRequest<K>): Records[K] | undefined {
  // Check every candidate, since a record that collided may have been deleted since.
  return candidatesOf(idRequest.request)
    .flatMap((id) => view.get(idRequest.kind, id) ?? [])
    .find((record) =>
      record.request === undefined ? idRequest.resembles(record) : record.request === idRequest.request,
    );
}

function freeId(view: View, { kind, request }: IdRequest<RequestedKind>): string {
  const free = candidatesOf(request).filter((id) => !view.entry(kind, id));
  const holder = (id: string): string | undefined => reserved.get(workflowIdOf(kind, id));
  const id = free.find((id) => holder(id) === request) ?? free.find((id) => holder(id) === undefined);
  if (id) return id;
  throw new LaybyError('internal', `Every id for this ${kind} is taken; run the command again.`);
}

/** Runs `work` with an id unique to this request, and with the record if an earlier call created it. */
export async function withUniqueId<K extends RequestedKind, T>(
  view: View,
  idRequest: IdRequest<K>,
  work: (id: string, existing?: Records[K]) => Promise<T>,
): Promise<T> {
  for (;;) {
    const existing = recordCreatedBy(view, idRequest);
    if (existing) return work(existing.id, existing);
    const id = freeId(view, idRequest);
    reserved.set(workflowIdOf(idRequest.kind, id), idRequest.request);
    try {
      return await work(id);
    } catch (error) {
      if (!(error instanceof IdTaken)) throw error;
    } finally {
      reserved.delete(workflowIdOf(idRequest.kind, id));
    }
  }
}

// An id is short enough to type, so two requests can come to the same one. The request in the record tells them apart.

import { LaybyError } from '../../domain/errors';
import { type Records, workflowIdOf } from '../../domain/records';
import { sha256 } from '../../system/hash';
import type { View } from '../view/view';

type MadeKind = 'task' | 'run' | 'wait' | 'question' | 'lease';

export interface IdRequest<K extends MadeKind> {
  kind: K;
  request: string;
  /** Whether a record that was stored without its request asks for the same thing, and so counts as this one's. */
  resembles(record: Records[K]): boolean;
}

/** Another request's workflow has the id, and the view did not show that yet. */
export class IdTaken extends Error {}

/** The request for each id whose workflow is about to be started. */
const reserved = new Map<string, string>();

/** The ids that a request may have, in order of preference. */
const candidatesOf = (request: string): string[] => sha256(request).match(/.{8}/g) as string[];

/** What an earlier call with this request has made. */
export function madeBy<K extends MadeKind>(view: View, asked: IdRequest<K>): Records[K] | undefined {
  // All are looked at, since the record that was in the way may have been deleted meanwhile.
  return candidatesOf(asked.request)
    .flatMap((id) => view.get(asked.kind, id) ?? [])
    .find((record) => (record.request === undefined ? asked.resembles(record) : record.request === asked.request));
}

function freeId(view: View, { kind, request }: IdRequest<MadeKind>): string {
  const free = candidatesOf(request).filter((id) => !view.entry(kind, id));
  const holder = (id: string): string | undefined => reserved.get(workflowIdOf(kind, id));
  const id = free.find((id) => holder(id) === request) ?? free.find((id) => holder(id) === undefined);
  if (id) return id;
  throw new LaybyError('internal', `Every id for this ${kind} is taken; run the command again.`);
}

/** Runs `work` with the id that is this request's alone, and with the record if an earlier call has made it. */
export async function withOwnId<K extends MadeKind, T>(
  view: View,
  asked: IdRequest<K>,
  work: (id: string, made?: Records[K]) => Promise<T>,
): Promise<T> {
  for (;;) {
    const made = madeBy(view, asked);
    if (made) return work(made.id, made);
    const id = freeId(view, asked);
    reserved.set(workflowIdOf(asked.kind, id), asked.request);
    try {
      return await work(id);
    } catch (error) {
      if (!(error instanceof IdTaken)) throw error;
    } finally {
      reserved.delete(workflowIdOf(asked.kind, id));
    }
  }
}

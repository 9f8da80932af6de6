import { type Intake, orderName } from '../../domain/orders/order';
import { splitWorkflowId } from '../../domain/records';
import { labelTarget } from '../../domain/remote/labels';
import { type PollTarget, pollerId } from '../../domain/remote/poller';
import type { Wait } from '../../domain/wait/wait';
import type { Engine } from '../engine';
import type { ViewEntry } from '../view/view';
import { conditions } from '../waits/conditions';
import { waitEnvName } from '../waits/conditions/condition';

/** A watch on a poller, a wait's condition or an intake. It exists only in an open record, so it needs no unsubscribing. */
export interface Listener extends PollTarget {
  poller: string;
  afterSeq: number;
}

function listenersInWait({ id, ending, conditions: armed, matched }: Wait): Listener[] {
  return armed.flatMap(({ kind, args }, index) => {
    const followed = !ending && !matched.some((match) => match.index === index) && conditions[kind]?.follows?.(args);
    return followed ? { ...followed, afterSeq: followed.from, env: waitEnvName(id) } : [];
  });
}

function listenerOfIntake(intake: Intake): Listener {
  const { id, host, source, created_at } = intake;
  return {
    poller: pollerId(host, source),
    source,
    target: labelTarget(intake),
    env: orderName('intake', id),
    afterSeq: Date.parse(created_at),
  };
}

export function listenersIn(entry: ViewEntry | undefined, host: string): Listener[] {
  if (!entry?.open) return [];
  const watching = entry.watches.flatMap(({ target, subject, afterSeq = 0 }) =>
    subject ? { ...subject, poller: splitWorkflowId(target).id, afterSeq } : [],
  );
  const all = entry.kind === 'wait' ? listenersInWait(entry.value as Wait) : watching;
  if (entry.kind === 'intake') all.push(listenerOfIntake(entry.value as Intake));
  return all.filter(({ poller }) => poller.startsWith(`${host}/`));
}

export const listenersOf = ({ view, host }: Engine, poller: string): Listener[] =>
  view.entries().flatMap((entry) => listenersIn(entry, host).filter((listener) => listener.poller === poller));

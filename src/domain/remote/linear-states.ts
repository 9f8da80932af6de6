import type { IssueProgress } from './issue';
import { isSettledIssue } from './readings';

export interface TeamState {
  id: string;
  name: string;
  type: string;
  position: number;
}

/** The state to move an issue to, if any. Teams name their states freely, so the choice goes by category and order. */
export function stateFor(progress: IssueProgress, current: TeamState, states: TeamState[]): TeamState | undefined {
  // Never move an issue that a person has completed or cancelled.
  if (isSettledIssue(current.type)) return undefined;
  const ordered = states.toSorted((a, b) => a.position - b.position);
  const first = (type: string, name = /./): TeamState | undefined =>
    ordered.find((state) => state.type === type && name.test(state.name));
  const started = current.type === 'started';
  const working = started ? current : first('started');
  const wanted = {
    started: working,
    in_review: first('started', /review/i) ?? working,
    merged: first('completed'),
    abandoned: started ? first('unstarted') : undefined,
  }[progress];
  return wanted?.id === current.id ? undefined : wanted;
}

// Temporal's own cancel would fail every wait and activity at once, and nothing would be given back.
import { CancellationScope } from '@temporalio/workflow';

/** Makes a workflow that such a cancel does not touch, unless it listens with `onCancelRequest`. */
export const shielded =
  <Input, Result>(workflow: (input: Input) => Promise<Result>): ((input: Input) => Promise<Result>) =>
  (input) =>
    CancellationScope.nonCancellable(() => workflow(input));

export function onCancelRequest(handler: () => void): void {
  let root = CancellationScope.current();
  while (root.parent) root = root.parent;
  root.cancelRequested.catch(handler);
}

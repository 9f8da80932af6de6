// Temporal's own cancel would fail every wait and activity at once, and nothing would be released.
import { CancellationScope } from '@temporalio/workflow';

/** Wraps a workflow so that it ignores such a cancel, unless it listens with `onCancelRequest`. */
export const shielded =
  <Input, Result>(workflow: (input: Input) => Promise<Result>): ((input: Input) => Promise<Result>) =>
  (input) =>
    CancellationScope.nonCancellable(() => workflow(input));

export function onCancelRequest(handler: () => void): void {
  let root = CancellationScope.current();
  while (root.parent) root = root.parent;
  root.cancelRequested.catch(handler);
}

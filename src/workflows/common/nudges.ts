import { patched } from '@temporalio/workflow';
import { sendNudge } from './signals';

// Waking many workflows at once overloads the worker, so that workflow tasks time out and are retried. Each further
// nudge needs a workflow task of the sender, so the rate drops when the worker is busy. Temporal's own
// limit is 2,000 pending signals.
const MAX_IN_FLIGHT = 10;

/** Sends a pool's or an account's nudges, a few at a time. Queued ones would be lost on continue-as-new. */
export class Nudges {
  private readonly queued = new Map<string, (() => void) | undefined>();
  private inFlight = 0;

  get delivered(): boolean {
    return this.inFlight === 0;
  }

  send(workflowId: string, ifEnded?: () => void): void {
    if (this.inFlight >= MAX_IN_FLIGHT && patched('paced-nudges')) this.queued.set(workflowId, ifEnded);
    else this.deliver(workflowId, ifEnded);
  }

  private deliver(workflowId: string, ifEnded?: () => void): void {
    this.queued.delete(workflowId);
    this.inFlight++;
    void sendNudge(workflowId).then((reached) => {
      if (!reached) ifEnded?.();
      this.inFlight--;
      const [next] = this.queued;
      if (next) this.deliver(...next);
    });
  }
}

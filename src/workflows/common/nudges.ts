import { patched } from '@temporalio/workflow';
import { sendNudge } from './signals';

// A crowd that wakes at once keeps the worker so busy that its workflow tasks time out, and all is done again. Each
// further nudge takes a workflow task of the sender's, so the pace falls when the worker is busy. Temporal's own
// limit is 2,000 signals on their way.
const MOST_UNDER_WAY = 10;

/** The nudges that a pool or an account owes. Those still owed would be lost if it continued as new. */
export class Nudges {
  private readonly owed = new Map<string, (() => void) | undefined>();
  private underWay = 0;

  get delivered(): boolean {
    return this.underWay === 0;
  }

  send(workflowId: string, ifEnded?: () => void): void {
    if (this.underWay >= MOST_UNDER_WAY && patched('paced-nudges')) this.owed.set(workflowId, ifEnded);
    else this.deliver(workflowId, ifEnded);
  }

  private deliver(workflowId: string, ifEnded?: () => void): void {
    this.owed.delete(workflowId);
    this.underWay++;
    void sendNudge(workflowId).then((reached) => {
      if (!reached) ifEnded?.();
      this.underWay--;
      const [next] = this.owed;
      if (next) this.deliver(...next);
    });
  }
}

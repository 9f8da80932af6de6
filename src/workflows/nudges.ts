import { nudge } from './kit/signals';

// Temporal fails a workflow task, again and again, that would leave more signals than this on their way.
const MOST_UNDER_WAY = 2000;

/** The nudges that a pool or an account owes. Those still owed would be lost if it continued as new. */
export class Nudges {
  private readonly owed: (() => Promise<void>)[] = [];
  private underWay = 0;

  get delivered(): boolean {
    return this.underWay === 0;
  }

  send(workflowId: string, ifEnded?: () => void): void {
    const deliver = (): Promise<void> => {
      this.underWay++;
      return nudge(workflowId).then((reached) => {
        if (!reached) ifEnded?.();
        this.underWay--;
        void this.owed.shift()?.();
      });
    };
    if (this.underWay < MOST_UNDER_WAY) void deliver();
    else this.owed.push(deliver);
  }
}

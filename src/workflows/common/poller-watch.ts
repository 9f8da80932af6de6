import { type PollResult, type PollTarget, pollerId } from '../../domain/remote/poller';
import type { Publisher, RecordWatch } from './publisher';

/** Keeps up with a pull request, a branch or an issue through its poller. The first news is read after this starts. */
export class PollerWatch {
  latest?: PollResult;
  private watching?: RecordWatch<object>;

  constructor(
    private readonly publisher: Pick<Publisher<object>, 'watch'>,
    private readonly host: string,
    private readonly subject: PollTarget,
    private readonly onNews?: (polled: PollResult) => void,
  ) {
    this.listen(Date.now());
  }

  stop(): void {
    this.watching?.stop();
  }

  private listen(afterSeq: number): void {
    const { publisher, host, subject } = this;
    this.watching = publisher.watch('poller', pollerId(host, subject.source), { subject, afterSeq }, (value) => {
      this.latest = value as PollResult;
      this.stop();
      this.listen(this.latest.seq);
      this.onNews?.(this.latest);
    });
  }
}

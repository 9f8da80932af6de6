import { type PollResult, type PollTarget, pollerId } from '../../domain/remote/poller';
import type { Publisher, RecordWatch } from './publisher';

/** Follows a pull request, branch or issue through its poller. Only polls that begin after this starts count. */
export class PollerWatch {
  latest?: PollResult;
  private recordWatch?: RecordWatch<object>;

  constructor(
    private readonly publisher: Pick<Publisher<object>, 'watch'>,
    private readonly host: string,
    private readonly subject: PollTarget,
    private readonly onResult?: (polled: PollResult) => void,
  ) {
    this.listen(Date.now());
  }

  stop(): void {
    this.recordWatch?.stop();
  }

  private listen(afterSeq: number): void {
    const { publisher, host, subject } = this;
    this.recordWatch = publisher.watch('poller', pollerId(host, subject.source), { subject, afterSeq }, (value) => {
      this.latest = value as PollResult;
      this.stop();
      this.listen(this.latest.seq);
      this.onResult?.(this.latest);
    });
  }
}

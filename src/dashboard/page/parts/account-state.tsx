import type { JSX } from 'preact';
import type { Account } from '../../../domain/agent/account';
import { Badge, Countdown, Meter } from './basics';

export function AccountBadge({ account: { state, cap } }: { account: Account }): JSX.Element {
  if (state === 'probing') return <Badge tone="working">Past its reset</Badge>;
  if (state !== 'capped' || !cap) return <Badge tone="done">Open</Badge>;
  return (
    <Badge tone="waiting">
      Resets <Countdown time={cap.until} />
    </Badge>
  );
}

/** How full the usage window is, where that is known. */
export function AccountMeter({ account: { state, usage } }: { account: Account }): JSX.Element | null {
  if (state === 'capped') return <Meter share={1} tone="waiting" />;
  return usage && <Meter share={usage.percent / 100} tone="done" />;
}

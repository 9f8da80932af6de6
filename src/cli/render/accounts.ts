import type { Account } from '../../domain/agent/account';
import { describeReading } from '../../domain/quota/meter';
import { localTime } from '../../domain/time';
import { paint } from '../terminal';

export function accountState({ state, cap, waiting, usage, windows }: Account): string {
  const tasks = waiting > 0 ? `, ${waiting} waiting` : '';
  if (state === 'capped' && cap) return paint('yellow', `capped until ${localTime(cap.until)}${tasks}`);
  if (state === 'probing') return `past its reset; the next run will tell${tasks}`;
  return paint('green', 'open') + (usage && !windows?.length ? `, ${Math.round(usage.percent)}% used` : '');
}

/** An account's row, and one more for each window after its first. */
export function accountRows(account: Account, ...names: string[]): string[][] {
  const [first = '', ...more] = (account.windows ?? []).map((reading) => describeReading(reading, Date.now()));
  return [[...names, accountState(account), first], ...more.map((window) => [...names.map(() => ''), '', window])];
}

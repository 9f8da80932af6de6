import type { Account } from '../../domain/agent/account';
import { localTime } from '../../domain/time';
import { paint } from '../terminal';

export function accountState({ state, cap, waiting, usage }: Account): string {
  const tasks = waiting > 0 ? `, ${waiting} waiting` : '';
  if (state === 'capped' && cap) return paint('yellow', `capped until ${localTime(cap.until)}${tasks}`);
  if (state === 'probing') return `past its reset; the next run will tell${tasks}`;
  return paint('green', 'open') + (usage ? `, ${Math.round(usage.percent)}% used` : '');
}

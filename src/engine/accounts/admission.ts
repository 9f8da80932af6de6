import type { Admission, AdmissionRequest, Cap } from '../../domain/agent/account';
import type { Engine } from '../engine';
import { updateAccount } from './accounts';

/** Returns the first account whose gate admits the task, or else the cap that ends first. */
export async function admitTask(
  engine: Engine,
  { task, accounts, starting, resumedAt }: AdmissionRequest,
): Promise<Admission> {
  const caps: Cap[] = [];
  const generations: Record<string, number> = {};
  for (const account of accounts) {
    // An open gate, the usual case, is read from the view and costs no trip to Temporal.
    const known = engine.view.get('account', account);
    if (!known?.cap || (resumedAt !== undefined && Date.parse(known.cap.since) <= resumedAt))
      return { admitted: true, account, generation: known?.generation ?? 0, isProbe: Boolean(known?.cap) };
    const answer = await updateAccount(engine, account, { do: 'admit', task, starting });
    const { cap, generation } = answer.account;
    if (answer.admitted || !cap) return { admitted: true, account, generation, isProbe: Boolean(cap) };
    caps.push(cap);
    generations[account] = generation;
  }
  return { admitted: false, cap: caps.reduce((first, cap) => (cap.until < first.until ? cap : first)), generations };
}

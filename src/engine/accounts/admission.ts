import type { Admission, AdmissionRequest, Cap } from '../../domain/agent/account';
import type { Engine } from '../engine';
import { decidingGate, updateAccount } from './accounts';

/** Returns the first account whose gates admit the task, or else the cap that ends first. */
export async function admitTask(
  engine: Engine,
  { task, accounts, modelGates = [], starting, resumedAt }: AdmissionRequest,
): Promise<Admission> {
  const { view } = engine;
  const caps: Cap[] = [];
  const asked: string[] = [];
  const generations: Record<string, number> = {};
  for (const [index, name] of accounts.entries()) {
    const gates = [name, modelGates[index] ?? name];
    for (const gate of gates) generations[gate] ??= view.get('account', gate)?.generation ?? 0;
    const account = decidingGate(view, gates);
    asked.push(account);
    // An open gate, the usual case, is read from the view and costs no trip to Temporal.
    let { cap = null, generation = 0 } = view.get('account', account) ?? {};
    let admitted = !cap || (resumedAt !== undefined && Date.parse(cap.since) <= resumedAt);
    if (!admitted)
      ({
        admitted,
        account: { cap, generation },
      } = await updateAccount(engine, account, { do: 'admit', task, starting }));
    generations[account] = generation;
    if (admitted || !cap) return { admitted: true, account, generation, isProbe: Boolean(cap), asked, generations };
    caps.push(cap);
  }
  return {
    admitted: false,
    cap: caps.reduce((first, cap) => (cap.until < first.until ? cap : first)),
    asked,
    // The task is woken when one of these opens, so an open gate must not be among them.
    generations: Object.fromEntries(asked.map((gate) => [gate, generations[gate] ?? 0])),
  };
}

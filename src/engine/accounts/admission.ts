import type { Admission, AdmissionRequest, Cap } from '../../domain/agent/account';
import type { Candidate } from '../../domain/quota/held-task';
import { needsPerson, questionAbout, soonest, waitingFor } from '../../domain/quota/held-task';
import type { Hold } from '../../domain/quota/hold';
import type { Engine } from '../engine';
import { judge } from '../quota/judge';
import { frozenProfile } from '../tasks/frozen-profiles';
import { decidingGate, updateAccount } from './accounts';

const withRuntime = ({ host }: Engine, id: string, candidate: Candidate): Candidate => ({
  ...candidate,
  runtime: candidate.runtime ?? frozenProfile({ id, host }, candidate.profile).runtime,
});

/** Returns the first profile that the rule and its gates admit, or else the hold or the cap that ends first. */
export async function admitTask(
  engine: Engine,
  { task, accounts, modelGates = [], starting, resumedAt, isForNow, sawWait, candidates }: AdmissionRequest,
): Promise<Admission> {
  const { view } = engine;
  const caps: Cap[] = [];
  const holds: Hold[] = [];
  const judged: Candidate[] = [];
  const resume = resumedAt === undefined ? undefined : { at: resumedAt, isForNow, sawWait };
  const asked: string[] = [];
  const generations: Record<string, number> = {};
  for (const [index, name] of accounts.entries()) {
    const candidate = candidates?.[index] && withRuntime(engine, task, candidates[index]);
    const { hold, waived = [] } = candidate ? await judge(engine, task, candidate, resume) : {};
    if (candidate) judged.push({ ...candidate, held: hold && true });
    if (hold) {
      holds.push(hold);
      continue;
    }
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
    const terms = candidate && { candidate, waived };
    if (admitted || !cap)
      return { admitted: true, account, generation, isProbe: Boolean(cap), asked, generations, terms };
    caps.push(cap);
  }
  const [cap] = caps.sort((a, b) => Date.parse(a.until) - Date.parse(b.until));
  const hold = soonest(holds);
  const isHeld = hold && (!cap || hold.start < Date.parse(cap.until));
  return {
    admitted: false,
    cap,
    held: isHeld
      ? { waiting: waitingFor(hold), question: needsPerson(hold) ? questionAbout(task, hold) : undefined }
      : undefined,
    candidates: candidates && judged,
    asked,
    // The task is woken when one of these opens, so an open gate must not be among them.
    generations: Object.fromEntries(asked.map((gate) => [gate, generations[gate] ?? 0])),
  };
}

import type { Cap, GateCommand } from '../domain/account';
import { tellAccount } from '../engine/accounts';
import type { Engine } from '../engine/engine';

export interface GateQuestion {
  task: string;
  /** The accounts that would do, the preferred one first. */
  accounts: string[];
  starting: boolean;
  /** An operator said to try the first account whatever its mark, and when. A cap that came later still holds. */
  force: boolean;
  forcedAt?: number;
}

export type Admission =
  /** `doubted`: the account is marked capped, and this run's first reply would lift the mark. */
  | { admitted: true; account: string; generation: number; doubted: boolean }
  /** The cap that ends first, and the generation of each account's. */
  | { admitted: false; cap: Cap; generations: Record<string, number> };

export interface GateActivities {
  askGates(question: GateQuestion): Promise<Admission>;
  tellGate(account: string, command: GateCommand): Promise<void>;
}

export const gateActivities = (engine: Engine): GateActivities => ({
  async askGates({ task, accounts, starting, force, forcedAt = Date.now() }) {
    const caps: Cap[] = [];
    const generations: Record<string, number> = {};
    for (const account of accounts) {
      // An open gate, the usual case, is read from the view and costs no trip to Temporal.
      const known = engine.view.get('account', account);
      if (!known?.cap || (force && Date.parse(known.cap.since) <= forcedAt)) {
        return { admitted: true, account, generation: known?.generation ?? 0, doubted: Boolean(known?.cap) };
      }
      const answer = await tellAccount(engine, account, { do: 'admit', task, starting });
      const { cap, generation } = answer.account;
      if (answer.admitted || !cap) return { admitted: true, account, generation, doubted: Boolean(cap) };
      caps.push(cap);
      generations[account] = generation;
    }
    return { admitted: false, cap: caps.reduce((first, cap) => (cap.until < first.until ? cap : first)), generations };
  },
  async tellGate(account, command) {
    await tellAccount(engine, account, command.do === 'close' ? { ...command, host: engine.host } : command);
  },
});

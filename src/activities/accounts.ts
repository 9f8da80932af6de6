import type { Admission, AdmissionRequest, GateCommand } from '../domain/agent/account';
import { updateAccount } from '../engine/accounts/accounts';
import { admitTask } from '../engine/accounts/admission';
import type { Engine } from '../engine/engine';

export interface AccountActivities {
  askGates(request: AdmissionRequest): Promise<Admission>;
  tellGate(account: string, command: GateCommand): Promise<void>;
}

export const accountActivities = (engine: Engine): AccountActivities => ({
  askGates: (request) => admitTask(engine, request),
  async tellGate(account, command) {
    await updateAccount(engine, account, command.do === 'close' ? { ...command, host: engine.host } : command);
  },
});

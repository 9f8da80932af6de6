import type { StepInput } from '../domain/task/activity-inputs';
import type { Install, InstallPlan } from '../domain/task/install';
import type { Engine } from '../engine/engine';
import { provideInstall, shareInstall, worktreeInstallKey } from '../engine/tasks/install/install';
import { stoppable } from './stoppable';

export interface InstallActivities {
  installKey(input: StepInput, install: Install): Promise<string>;
  provideInstall(input: StepInput, install: Install): Promise<InstallPlan>;
  shareInstall(input: StepInput, install: Install, key: string): Promise<void>;
}

export const installActivities = (engine: Engine): InstallActivities => ({
  installKey: (input, install) => stoppable(input.task.id, () => worktreeInstallKey(input, install)),
  provideInstall: (input, install) =>
    stoppable(input.task.id, (signal) => provideInstall(engine, input, install, signal)),
  shareInstall: (input, install, key) =>
    stoppable(input.task.id, (signal) => shareInstall(engine, input, install, key, signal)),
});

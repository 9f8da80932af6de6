import type { z } from 'zod';
import { accountOperations } from './accounts';
import { attachOperations } from './attach';
import { hostOperations } from './hosts';
import { landingOperations } from './landing';
import { lockOperations } from './locks';
import { messageOperations } from './messages';
import { notifyOperations } from './notify';
import { intakeOperations, scheduleOperations } from './orders';
import { pageOperations } from './pages';
import { quotaOperations } from './quota';
import { remoteStackOperations } from './remote-stacks';
import { runOperations } from './runs';
import { stackOperations } from './stacks';
import { statusOperations } from './status';
import { taskOperations } from './tasks';
import { upkeepOperations } from './upkeep';
import { waitOperations } from './waits';

export const operations = {
  ...statusOperations,
  ...pageOperations,
  ...lockOperations,
  ...stackOperations,
  ...taskOperations,
  ...landingOperations,
  ...attachOperations,
  ...scheduleOperations,
  ...intakeOperations,
  ...accountOperations,
  ...quotaOperations,
  ...waitOperations,
  ...messageOperations,
  ...runOperations,
  ...hostOperations,
  ...remoteStackOperations,
  ...upkeepOperations,
  ...notifyOperations,
};

export type OperationName = keyof typeof operations;
export type Input<N extends OperationName> = z.input<(typeof operations)[N]['input']>;
export type Output<N extends OperationName> = z.output<(typeof operations)[N]['output']>;

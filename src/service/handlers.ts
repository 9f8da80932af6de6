import type { operations } from '../operations';
import { accountHandlers } from './accounts/handlers';
import { attachHandlers } from './attach/handlers';
import type { Handlers } from './context';
import { hostHandlers } from './fleet/handlers';
import { landingHandlers } from './landing/handlers';
import { lockHandlers } from './locks/handlers';
import { messageHandlers } from './messages/handlers';
import { notifyHandlers } from './notify/handlers';
import { intakeHandlers } from './orders/intakes';
import { scheduleHandlers } from './orders/schedules';
import { pageHandlers } from './pages/handlers';
import { quotaHandlers } from './quota/handlers';
import { runHandlers } from './runs/handlers';
import { stackHandlers } from './stacks/handlers';
import { remoteStackHandlers } from './stacks/remote/handlers';
import { statusHandlers } from './status/handlers';
import { taskHandlers } from './tasks/handlers';
import { upkeepHandlers } from './upkeep/handlers';
import { waitHandlers } from './waits/handlers';

export const handlers: Handlers<typeof operations> = {
  ...statusHandlers,
  ...pageHandlers,
  ...lockHandlers,
  ...stackHandlers,
  ...taskHandlers,
  ...landingHandlers,
  ...attachHandlers,
  ...scheduleHandlers,
  ...intakeHandlers,
  ...accountHandlers,
  ...quotaHandlers,
  ...waitHandlers,
  ...messageHandlers,
  ...runHandlers,
  ...hostHandlers,
  ...remoteStackHandlers,
  ...upkeepHandlers,
  ...notifyHandlers,
};

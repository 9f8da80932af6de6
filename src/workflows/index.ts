// Every workflow. Its name is its kind, and its one argument is empty when it did not authenticate.

import { accountWorkflow } from './account';
import { shielded } from './common/cancellation';
import { feedWorkflow } from './feed';
import { hostWorkflow } from './host';
import { landingWorkflow } from './landing';
import { leaseWorkflow } from './lease';
import { firingWorkflow, orderWorkflow } from './orders';
import { pollerWorkflow } from './poller';
import { poolWorkflow } from './pool';
import { questionWorkflow } from './question';
import { runWorkflow } from './run';
import { taskWorkflow } from './task';
import { waitWorkflow } from './wait';

export const account = shielded(accountWorkflow);
export const feed = shielded(feedWorkflow);
export const firing = shielded(firingWorkflow);
export const host = shielded(hostWorkflow);
export const intake = shielded(orderWorkflow);
export const landing = shielded(landingWorkflow);
export const lease = shielded(leaseWorkflow);
export const poller = shielded(pollerWorkflow);
export const pool = shielded(poolWorkflow);
export const question = shielded(questionWorkflow);
export const run = shielded(runWorkflow);
export const schedule = shielded(orderWorkflow);
export const task = shielded(taskWorkflow);
export const wait = shielded(waitWorkflow);

export type { ViewSinks } from './common/publisher';

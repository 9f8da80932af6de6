import { join } from 'node:path';
import { Worker as Thread } from 'node:worker_threads';
import { Worker } from '@temporalio/worker';
import { ThreadedVMWorkflowCreator, WorkerThreadClient } from '@temporalio/worker/lib/workflow/threaded-vm';
import { PACKAGE_ROOT } from '../home/paths';

/** A worker whose workflow thread does without two debugging aids, for which the SDK has no option. */
export class LeanWorker extends Worker {
  protected static override async createWorkflowCreator(
    ...[workflowBundle, { activities }, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ): Promise<ThreadedVMWorkflowCreator> {
    const thread = new WorkerThreadClient(new Thread(join(PACKAGE_ROOT, 'dist/engine/workflow-thread.js')), logger);
    await thread.send({
      type: 'init',
      workflowBundle,
      // A limit starts a watchdog thread for every call into workflow code, and takes a frozen machine for a deadlock.
      isolateExecutionTimeoutMs: undefined as never,
      reuseV8Context: true,
      registeredActivityNames: new Set(activities.keys()),
      hasPatchActivationCallback: false,
    });
    return new ThreadedVMWorkflowCreator([thread]);
  }
}

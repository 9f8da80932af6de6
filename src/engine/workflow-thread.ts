// The thread that runs workflow code: the SDK's own, less the hook that maps a stack trace for every promise. That hook
// slows every step, and serves only the "Call stack" tab of the Temporal UI.
import '@temporalio/worker/lib/workflow/workflow-worker-thread';
import { globalHandlers } from '@temporalio/worker/lib/workflow/vm-shared';

Object.assign(globalHandlers, { setPromiseHook: (): void => {} });

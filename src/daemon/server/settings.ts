/**
 * The embedded server's overrides of Temporal's defaults, which are made for a large cluster. Each has a reason. Before
 * adding one, read how the server's source uses it: zero seldom means "off".
 */
export const DYNAMIC_CONFIG: Record<string, unknown> = {
  // A queue is read 20 times a second by default, which each step of a workflow would wait for.
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  // By default no timer, and no retry of an activity, is shorter than a second.
  'history.timerProcessorMaxTimeShift': '50ms',
  // The server's timers stand still while a laptop sleeps; this bounds how late they are afterwards.
  'history.timerProcessorMaxPollInterval': '30s',
  // A workflow task's timeout grows each time it times out, which a slow replay on a busy machine needs. But a dead
  // worker also holds the task that long, and the default limit is ten minutes.
  'history.workflowTaskRetryMaxInterval': '30s',
  // Activities are then dispatched in the workflow task's response, skipping the task queues and their writes.
  'system.enableActivityEagerExecution': true,
  // The HTTP API would take posts from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  // A deletion would wait half a minute or more until the run's parent and children are notified. There are none, and a
  // busy lock fills many histories in that time.
  'history.transferProcessorEnsureCloseBeforeDelete': false,
  // 512 each by default. All of them share the one connection to SQLite, and a command waits among them for its turn.
  'history.transferProcessorSchedulerWorkerCount': 64,
  'history.timerProcessorSchedulerWorkerCount': 32,
  'history.visibilityProcessorSchedulerWorkerCount': 16,
};

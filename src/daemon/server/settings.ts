/**
 * The embedded server's settings that differ from Temporal's defaults, which are made for a large cluster. Each has a
 * need. Before adding one, read how the server's source uses it: zero seldom means "off".
 */
export const DYNAMIC_CONFIG: Record<string, unknown> = {
  // A queue is read 20 times a second by default, which each step of a workflow would wait for.
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  // By default no timer, and no retry of an activity, is shorter than a second.
  'history.timerProcessorMaxTimeShift': '50ms',
  // The server's timers stand still while a laptop sleeps; this bounds how late they are afterwards.
  'history.timerProcessorMaxPollInterval': '30s',
  // A workflow task that keeps timing out is given ever longer, which a slow replay on a busy machine needs. But a dead
  // worker keeps it that long too, and the default is ten minutes.
  'history.workflowTaskRetryMaxInterval': '30s',
  // An activity then starts with the answer to its workflow task, and skips the queues and their writes.
  'system.enableActivityEagerExecution': true,
  // The HTTP API would take posts from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  // A deletion would wait half a minute or more for proof that the run's parent and children were told. There are none,
  // and a busy lock fills many histories in that time.
  'history.transferProcessorEnsureCloseBeforeDelete': false,
  // 512 each by default. All of them share the one connection to SQLite, and a command waits among them for its turn.
  'history.transferProcessorSchedulerWorkerCount': 64,
  'history.timerProcessorSchedulerWorkerCount': 32,
  'history.visibilityProcessorSchedulerWorkerCount': 16,
};

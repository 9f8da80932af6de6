/** The embedded server's settings that differ from Temporal's defaults, which are made for a large cluster. */
export const DYNAMIC_CONFIG: Record<string, unknown> = {
  // Without these three, chained tasks and timers are rate-limited, and no timer is shorter than a second.
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxTimeShift': '50ms',
  // The server's timers stand still while a laptop sleeps; this bounds how late they are afterwards.
  'history.timerProcessorMaxPollInterval': '30s',
  // A workflow task that keeps timing out is given ever longer, which a slow replay on a busy machine needs. But a dead
  // worker keeps it that long too, and the default is ten minutes.
  'history.workflowTaskRetryMaxInterval': '30s',
  'system.enableActivityEagerExecution': true,
  // The HTTP API would take posts from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  'limit.memoSize.warn': 2 ** 20,

  // A deletion would wait half a minute or more for proof that the run's parent and children were told. There are none.
  'history.transferProcessorEnsureCloseBeforeDelete': false,

  // The first three are 512 by default. Each worker keeps its stack, and all of them queue for one SQLite file.
  'history.transferProcessorSchedulerWorkerCount': 64,
  'history.timerProcessorSchedulerWorkerCount': 32,
  'history.visibilityProcessorSchedulerWorkerCount': 16,
  'history.memoryTimerProcessorSchedulerWorkerCount': 8,
  // Workers for schedules, batch jobs and child workflows, which layby does not use, would poll all day.
  'worker.perNamespaceWorkerCount': 0,
  'system.enableParentClosePolicyWorker': false,
  // The scanners clear away leftovers twice a day. Two is the fewest workflow pollers that their SDK takes.
  'worker.ScannerMaxConcurrentActivityTaskPollers': 1,
  'worker.ScannerMaxConcurrentWorkflowTaskPollers': 2,
  // Rounds that serve Nexus, and metrics that nobody reads.
  'matching.nexusEndpointsRefreshInterval': '1h',
  'metrics.breakdownByTaskQueue': false,
  'metrics.breakdownByPartition': false,
};

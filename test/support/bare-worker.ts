// The built workflows on a server of their own, with no daemon: the test stands in for the activities.
import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { SEARCH_ATTRIBUTES } from '../../src/domain/records';
import { WorkflowClient } from '../../src/engine/temporal/workflow-client';
import { View } from '../../src/engine/view/view';
import { ROOT } from './world';

export const QUEUE = 'test';

/** `settings` are the server's dynamic configuration. */
export async function bareWorker(activities: object, settings: Record<string, unknown> = {}) {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
  });
  const quick = {
    'history.transferProcessorMaxPollRPS': 1000,
    'history.timerProcessorMaxPollRPS': 1000,
    'history.timerProcessorMaxTimeShift': '50ms',
    'limit.memoSize.warn': 2 ** 20,
  };
  const env = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: process.env.LAYBY_TEST_TEMPORAL as string },
      searchAttributes: Object.values(SEARCH_ATTRIBUTES).map((name) => defineSearchAttributeKey(name, 'KEYWORD')),
      log: { format: 'pretty', level: 'never' },
      extraArgs: Object.entries({ ...quick, ...settings }).flatMap(([key, value]) => [
        '--dynamic-config-value',
        `${key}=${JSON.stringify(value)}`,
      ]),
    },
  });
  const worker = await Worker.create({
    connection: env.nativeConnection,
    taskQueue: QUEUE,
    workflowBundle: { codePath: join(ROOT, 'dist/workflow-bundle.js') },
    sinks: { view: { changed: { fn: () => {} } } },
    activities,
  });
  const running = worker.run();
  const client = new Client({ connection: env.nativeConnection });
  return {
    client,
    workflows: new WorkflowClient(client, QUEUE, new View()),
    /** The calls of another host, which take no turns with this one's. */
    workflowsOf: (host: string) => new WorkflowClient(client, host, new View()),
    /** The record in a workflow's memo. */
    record: async (id: string) =>
      ((await client.workflow.getHandle(id).describe()).memo?.record as { value?: object })?.value,
    /** The events of each of a workflow's runs, the latest run first. */
    async runs(id: string) {
      const runs = [];
      for (let runId: string | undefined; runs.length === 0 || runId; ) {
        const events = (await client.workflow.getHandle(id, runId).fetchHistory()).events ?? [];
        runs.push(events);
        runId = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? undefined;
      }
      return runs;
    },
    async close() {
      worker.shutdown();
      await running;
      await env.teardown();
    },
  };
}

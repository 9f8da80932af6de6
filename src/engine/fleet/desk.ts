// Hosts call each other with queries, which leave nothing in history. A workflow's query handler cannot touch
// files or processes, so no worker serves the desk's task queue: the daemon polls it and answers directly.
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { temporal } from '@temporalio/proto';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { isTransient, retryUntilDone } from '../temporal/errors';

type PolledTask = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;

const { QUERY_RESULT_TYPE_ANSWERED, QUERY_RESULT_TYPE_FAILED } = temporal.api.enums.v1.QueryResultType;
const POLLERS = 2;

/** Both the workflow's id and its queue. */
const deskOf = (host: string): string => `desk/${host}`;

export const askDesk = <Result>({ workflows }: Engine, host: string, request: unknown): Promise<Result> =>
  workflows.query<Result>(deskOf(host), 'ask', request);

/** Answers other hosts' requests until the engine stops. A request that does not authenticate is refused. */
export function serveDesk<DeskRequest>(engine: Engine, answer: (request: DeskRequest) => Promise<unknown>): void {
  const { client, codec, namespace, stopping } = engine;
  const service = client.workflowService;
  const name = deskOf(engine.host);

  async function serve({ taskToken, query }: PolledTask): Promise<unknown> {
    // A workflow takes queries only once its first task is done.
    if (!query) return service.respondWorkflowTaskCompleted({ namespace, taskToken });
    const request = codec.open(query.queryArgs?.payloads?.[0] ?? {});
    if (!request)
      return service.respondQueryTaskCompleted({ namespace, taskToken, completedType: QUERY_RESULT_TYPE_FAILED });
    const result = await answer(defaultPayloadConverter.fromPayload<DeskRequest>(request));
    const queryResult = { payloads: await codec.encode([defaultPayloadConverter.toPayload(result)]) };
    const completedType = QUERY_RESULT_TYPE_ANSWERED;
    return service.respondQueryTaskCompleted({ namespace, taskToken, completedType, queryResult });
  }

  async function poll(): Promise<void> {
    while (!stopping.aborted) {
      try {
        const task = await service.pollWorkflowTaskQueue({ namespace, taskQueue: { name }, identity: name });
        if (task.taskToken?.length) void serve(task).catch((error) => log('could not answer another host', error));
      } catch (error) {
        if (!isTransient(error)) log('could not listen for other hosts', error);
        await sleep(1000);
      }
    }
  }

  const options = { workflowId: name, taskQueue: name, staticSummary: "Takes other hosts' calls, as queries" };
  void retryUntilDone('open the desk', stopping, () =>
    client.workflow
      .start('desk', options)
      .catch((error) => error instanceof WorkflowExecutionAlreadyStartedError || Promise.reject(error)),
  );
  for (let count = 0; count < POLLERS; count++) void poll();
}

// One host asks another by a query, which leaves nothing in any history. A workflow's query handler cannot touch
// files or processes, so no worker serves the desk's queue: the daemon polls it and answers for itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { temporal } from '@temporalio/proto';
import { log } from '../../system/log';
import type { Engine } from '../engine';
import { isTransient, retryUntilDone } from '../temporal/errors';

type Task = temporal.api.workflowservice.v1.IPollWorkflowTaskQueueResponse;

const { QUERY_RESULT_TYPE_ANSWERED, QUERY_RESULT_TYPE_FAILED } = temporal.api.enums.v1.QueryResultType;
const POLLERS = 2;

/** Both the workflow's id and its queue. */
const deskOf = (host: string): string => `desk/${host}`;

export const askDesk = <Answer>({ workflows }: Engine, host: string, question: unknown): Promise<Answer> =>
  workflows.query<Answer>(deskOf(host), 'ask', question);

/** Answers other hosts' questions until the engine stops. A question that does not authenticate is refused. */
export function serveDesk<Question>(engine: Engine, answer: (question: Question) => Promise<unknown>): void {
  const { client, codec, namespace, stopping } = engine;
  const service = client.workflowService;
  const name = deskOf(engine.host);

  async function serve({ taskToken, query }: Task): Promise<unknown> {
    // A workflow takes queries only once its first task is done.
    if (!query) return service.respondWorkflowTaskCompleted({ namespace, taskToken });
    const question = codec.open(query.queryArgs?.payloads?.[0] ?? {});
    if (!question)
      return service.respondQueryTaskCompleted({ namespace, taskToken, completedType: QUERY_RESULT_TYPE_FAILED });
    const result = await answer(defaultPayloadConverter.fromPayload<Question>(question));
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

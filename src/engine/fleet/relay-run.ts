// The relay is a workflow whose history is the fleet's change log: hosts append signals and read them by long poll.
// No worker serves it, so a signal costs one write, and a frozen host delays no other.
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { temporal } from '@temporalio/proto';
import { RELAY_ID } from '../../domain/fleet/relay';
import { SEARCH_ATTRIBUTES } from '../../domain/records';
import type { TemporalConnection } from '../temporal/connection';
import { isNotFound } from '../temporal/errors';
import { WORKFLOW_TASK_TIMEOUT } from '../temporal/workflow-client';

const { COMMAND_TYPE_CONTINUE_AS_NEW_WORKFLOW_EXECUTION: commandType } = temporal.api.enums.v1.CommandType;
const POLL_MS = 5000;

/**
 * Returns the id of the relay's current run, starting one if needed. The first host encrypts its memo, which can be
 * read without a worker. Returns undefined if that fails, meaning that this host has a different key.
 */
export async function openRelay({ client }: Pick<TemporalConnection, 'client'>): Promise<string | undefined> {
  for (;;) {
    const found = await client.workflow
      .getHandle(RELAY_ID)
      .describe()
      .catch((error) => (isNotFound(error) ? undefined : Promise.reject(error)));
    if (found && !found.memo?.sealed) return undefined;
    if (found?.status.name === 'RUNNING') return found.runId;
    await client.workflow
      .start('relay', {
        workflowId: RELAY_ID,
        taskQueue: RELAY_ID,
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        memo: { sealed: true },
        typedSearchAttributes: [{ key: defineSearchAttributeKey(SEARCH_ATTRIBUTES.status, 'KEYWORD'), value: 'open' }],
        staticSummary: "Carries news of changes between the fleet's hosts",
      })
      .catch((error) => error instanceof WorkflowExecutionAlreadyStartedError || Promise.reject(error));
  }
}

/** Polls the relay's pending workflow task, and continues the run `runId` as new if it is still the current one. */
export async function renewRelay(
  { client, namespace }: Pick<TemporalConnection, 'client' | 'namespace'>,
  runId: string,
): Promise<void> {
  const { taskToken, workflowExecution, history } = await client.withDeadline(Date.now() + POLL_MS, () =>
    client.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: RELAY_ID } }),
  );
  if (!taskToken?.length) return;
  const { memo, searchAttributes } = history?.events?.[0]?.workflowExecutionStartedEventAttributes ?? {};
  const renewal = { commandType, continueAsNewWorkflowExecutionCommandAttributes: { memo, searchAttributes } };
  const commands = workflowExecution?.runId === runId ? [renewal] : [];
  await client.workflowService.respondWorkflowTaskCompleted({ namespace, taskToken, commands });
}

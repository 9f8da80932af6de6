import { setTimeout as sleep } from 'node:timers/promises';
import { temporal } from '@temporalio/proto';
import type { NativeConnection } from '@temporalio/worker';
import { LaybyError, messageOf } from '../../domain/errors';
import { SEARCH_ATTRIBUTES } from '../../domain/records';
import { log } from '../../system/log';
import { LONG_RETENTION } from '../temporal/connection';
import { grpcStatus, isDenied, isNotFound, isTransient } from '../temporal/errors';

const [INVALID_ARGUMENT, ALREADY_EXISTS] = [3, 6];
const KEYWORD = temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;
// A cluster's services cache namespaces and search attributes, so new ones take time to appear.
const PROPAGATION_TIMEOUT_MS = 90_000;

/** Creates the namespace and search attributes if they are missing, or throws with the command that does. */
export async function prepareNamespace(
  { workflowService, operatorService }: NativeConnection,
  address: string,
  namespace: string,
): Promise<void> {
  const cliFlags = `--address ${address} --namespace ${namespace}`;
  const create = (what: string, recovery: string, request: Promise<unknown>): Promise<unknown> =>
    request.then(
      () => log(`made ${what}`),
      (error) => {
        if (grpcStatus(error) === ALREADY_EXISTS || isTransient(error)) return;
        const message = `layby could not make ${what} (${messageOf(error)}); have the cluster's administrator do it.`;
        throw new LaybyError(isDenied(error) ? 'unauthenticated' : 'invalid', message, {
          code: 'NAMESPACE_NOT_READY',
          recovery,
        });
      },
    );
  // Checked with a visibility query, because a host may have no access to the operator service.
  const isMissing = (name: string): Promise<boolean> =>
    workflowService.countWorkflowExecutions({ namespace, query: `${name} = 'none'` }).then(
      () => false,
      (error) => grpcStatus(error) === INVALID_ARGUMENT || isNotFound(error) || Promise.reject(error),
    );

  await workflowService.describeNamespace({ namespace }).catch((error) => {
    if (!isNotFound(error)) throw error;
    return create(
      `the namespace "${namespace}"`,
      `temporal operator namespace create ${cliFlags} --retention 365d`,
      workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: LONG_RETENTION }),
    );
  });

  const names = Object.values(SEARCH_ATTRIBUTES);
  for (const deadline = Date.now() + PROPAGATION_TIMEOUT_MS; Date.now() < deadline; await sleep(500)) {
    const missingFlags = await Promise.all(names.map(isMissing));
    const missing = names.filter((_name, index) => missingFlags[index]);
    if (missing.length === 0) return;
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    const request = operatorService.addSearchAttributes({ namespace, searchAttributes });
    await create(
      `the search attributes ${missing.join(', ')}`,
      `temporal operator search-attribute create ${cliFlags} ${missing.map((name) => `--name ${name} --type Keyword`).join(' ')}`,
      request.catch((error) => isNotFound(error) || Promise.reject(error)),
    );
  }
  throw new LaybyError('unreachable', `The search attributes of "${namespace}" did not become usable; try again.`);
}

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
// A cluster's services learn of a new namespace or attribute from a cache.
const SPREAD_MS = 90_000;

/** Makes the namespace and the search attributes if they are missing, or names the command that does. */
export async function prepareNamespace(
  { workflowService, operatorService }: NativeConnection,
  address: string,
  namespace: string,
): Promise<void> {
  const where = `--address ${address} --namespace ${namespace}`;
  const make = (what: string, recovery: string, request: Promise<unknown>): Promise<unknown> =>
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
  // Asked by a query, because a host may well be allowed nothing on the operator service.
  const lacks = (name: string): Promise<boolean> =>
    workflowService.countWorkflowExecutions({ namespace, query: `${name} = 'none'` }).then(
      () => false,
      (error) => grpcStatus(error) === INVALID_ARGUMENT || isNotFound(error) || Promise.reject(error),
    );

  await workflowService.describeNamespace({ namespace }).catch((error) => {
    if (!isNotFound(error)) throw error;
    return make(
      `the namespace "${namespace}"`,
      `temporal operator namespace create ${where} --retention 365d`,
      workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: LONG_RETENTION }),
    );
  });

  const names = Object.values(SEARCH_ATTRIBUTES);
  for (const deadline = Date.now() + SPREAD_MS; Date.now() < deadline; await sleep(500)) {
    const lacking = await Promise.all(names.map(lacks));
    const missing = names.filter((_name, index) => lacking[index]);
    if (missing.length === 0) return;
    const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
    const request = operatorService.addSearchAttributes({ namespace, searchAttributes });
    await make(
      `the search attributes ${missing.join(', ')}`,
      `temporal operator search-attribute create ${where} ${missing.map((name) => `--name ${name} --type Keyword`).join(' ')}`,
      request.catch((error) => isNotFound(error) || Promise.reject(error)),
    );
  }
  throw new LaybyError('unreachable', `The search attributes of "${namespace}" did not become usable; try again.`);
}

import { temporal } from '@temporalio/proto';
import { SEARCH_ATTRIBUTES } from '../../domain/records';
import { LONG_RETENTION, raiseRetention, type TemporalConnection } from '../../engine/temporal/connection';
import { grpcStatus } from '../../engine/temporal/errors';

const ALREADY_EXISTS = 6;
const KEYWORD = temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;

/**
 * Creates the embedded server's namespace, or finishes doing so after a crash. The server's own flag would create one
 * with a retention of one day, and the server uses its cached copy for two seconds after a change.
 */
export async function ensureEmbeddedNamespace(link: TemporalConnection): Promise<void> {
  const { connection, namespace } = link;
  // First, because the server also caches that a namespace was not found.
  await connection.workflowService
    .registerNamespace({ namespace, workflowExecutionRetentionPeriod: LONG_RETENTION })
    .catch((error) => grpcStatus(error) === ALREADY_EXISTS || Promise.reject(error));
  const { customAttributes } = await connection.operatorService.listSearchAttributes({ namespace });
  const missing = Object.values(SEARCH_ATTRIBUTES).filter((name) => !(name in customAttributes));
  const searchAttributes = Object.fromEntries(missing.map((name) => [name, KEYWORD]));
  if (missing.length > 0) await connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  await raiseRetention(link);
}

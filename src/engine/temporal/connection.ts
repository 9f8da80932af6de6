import { join } from 'node:path';
import { Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { DefaultLogger, type NativeConnection, Runtime } from '@temporalio/worker';
import { log } from '../../system/log';
import { PACKAGE_ROOT } from '../../system/paths';
import { SealedCodec } from './codec';

const YEAR_SECONDS = 365 * 24 * 3600;
export const LONG_RETENTION = { seconds: YEAR_SECONDS as never };

/** A connection to one namespace, with its key. */
export interface TemporalConnection {
  address: string;
  namespace: string;
  connection: NativeConnection;
  codec: SealedCodec;
  client: Client;
}

export const dataConverterWith = (codec: SealedCodec): DataConverter => ({
  payloadCodecs: [codec],
  failureConverterPath: join(PACKAGE_ROOT, 'dist/workflows/failure-converter.js'),
});

// Mutes `history_update`, which logs a whole history (up to megabytes) when it refetches one after a crash.
const NATIVE_LOG = 'ERROR,temporalio_sdk_core::worker::workflow::history_update=OFF';

/** Call once, before the first connection. */
export function installRuntime(): void {
  Runtime.install({
    logger: new DefaultLogger('WARN', ({ message, meta }) => log(`temporal: ${message}`, meta?.error)),
    shutdownSignals: [],
    // Forwarding the native side's errors to the logger would wake the daemon ten times a second.
    telemetryOptions: { logging: { filter: NATIVE_LOG, console: { format: 'json' } } },
  });
}

export function wrapConnection(
  connection: NativeConnection,
  address: string,
  namespace: string,
  key: Buffer,
): TemporalConnection {
  const codec = new SealedCodec(key);
  const client = new Client({ connection, namespace, dataConverter: dataConverterWith(codec) });
  return { address, namespace, connection, codec, client };
}

/** Closed workflows are otherwise deleted after a day, and raising the retention is not retroactive. */
export async function raiseRetention({
  connection: { workflowService },
  namespace,
}: TemporalConnection): Promise<void> {
  const { config } = await workflowService.describeNamespace({ namespace });
  if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= YEAR_SECONDS) return;
  await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl: LONG_RETENTION } });
}

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { NativeConnection, type NativeConnectionOptions } from '@temporalio/worker';
import type { TemporalSettings } from '../../config/cluster';
import { settingPath } from '../../config/cluster';
import { LaybyError, messageOf } from '../../domain/errors';
import { RELAY_ID } from '../../domain/fleet/relay';
import { oneLine } from '../../domain/text';
import { payloadKey } from '../../home/identity';
import { log } from '../../system/log';
import { installRuntime, raiseRetention, type TemporalConnection, wrapConnection } from '../temporal/connection';
import { isDenied, isNotFound } from '../temporal/errors';
import { connectionOptions } from './credentials';
import { prepareNamespace } from './namespace';
import { openRelay } from './relay-run';

const PROBE_MS = 5000;

const credentialError = (address: string, error: unknown): LaybyError =>
  new LaybyError(
    'unauthenticated',
    `Temporal at ${address} and this host did not accept each other (${causeOf(error)}); check temporal.tls and the API key in config.yaml.`,
    { code: 'CREDENTIAL_REFUSED' },
  );

const causeOf = (error: unknown): string => oneLine(messageOf(error), 400);

function acceptsConnections(address: string): Promise<boolean> {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [];
  const socket = connect({ host, port: Number(port), signal: AbortSignal.timeout(PROBE_MS) });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Infers a credential error: the SDK reports only text, and a server that rejects a certificate may just hang up. */
async function openConnection(options: NativeConnectionOptions, address: string): Promise<NativeConnection> {
  try {
    return await NativeConnection.connect(options);
  } catch (error) {
    const usesTls = options.tls ?? options.apiKey;
    const denied = /authenticat|permission/i.test(messageOf(error));
    throw denied || (usesTls && (await acceptsConnections(address))) ? credentialError(address, error) : error;
  }
}

/** Connects to the cluster in config.yaml and verifies the payload key, before any worker polls. */
export async function connectToCluster(settings: TemporalSettings): Promise<TemporalConnection> {
  const { address, namespace } = settings;
  const options = connectionOptions(settings);
  installRuntime();
  try {
    const connection = await openConnection(options, address);
    await prepareNamespace(connection, address, namespace);
    const wrapped = wrapConnection(connection, address, namespace, await keyFor(connection, settings));
    await raiseRetention(wrapped).catch((error) =>
      log(`finished tasks stay only for the retention of "${namespace}", which layby could not raise`, error),
    );
    await verifyKey(wrapped, settingPath(settings.key_file));
    return wrapped;
  } catch (error) {
    if (error instanceof LaybyError) throw error;
    if (isDenied(error)) throw credentialError(address, error);
    const message = `Temporal at ${address} cannot be reached (${causeOf(error)}); check that it runs, and temporal.address and temporal.tls in config.yaml.`;
    throw new LaybyError('unreachable', message, { code: 'CLUSTER_UNREACHABLE' });
  }
}

/** Only the first host of a namespace creates the key. */
async function keyFor(
  { workflowService }: NativeConnection,
  { namespace, key_file }: TemporalSettings,
): Promise<Buffer> {
  const path = settingPath(key_file);
  const inUse = await workflowService
    .describeWorkflowExecution({ namespace, execution: { workflowId: RELAY_ID } })
    .catch((error) => (isNotFound(error) ? undefined : Promise.reject(error)));
  if (!inUse || existsSync(path)) return payloadKey(path);
  const message = `${path} is missing, and the namespace "${namespace}" already has a payload key; copy the file from one of its hosts.`;
  throw new LaybyError('unauthenticated', message, { code: 'KEY_MISSING' });
}

/** A worker with the wrong key would decode every workflow's state as empty, and end the workflow. */
async function verifyKey(wrapped: TemporalConnection, path: string): Promise<void> {
  if (await openRelay(wrapped)) return;
  const message = `${path} is not the payload key of the namespace "${wrapped.namespace}"; copy the file from one of its hosts, or use another namespace.`;
  throw new LaybyError('unauthenticated', message, { code: 'WRONG_KEY' });
}

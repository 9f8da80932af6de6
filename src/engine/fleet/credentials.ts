import { readFileSync } from 'node:fs';
import type { NativeConnectionOptions } from '@temporalio/worker';
import type { TemporalSettings } from '../../config/cluster';
import { settingPath } from '../../config/cluster';
import { LaybyError, messageOf } from '../../domain/errors';

function readCredential(setting: string, path: string): Buffer {
  try {
    return readFileSync(settingPath(path));
  } catch (error) {
    const message = `temporal.${setting} in config.yaml cannot be read: ${messageOf(error)}.`;
    throw new LaybyError('unauthenticated', message, { code: 'CREDENTIAL_MISSING' });
  }
}

function apiKeyOf({ api_key_env: variable, api_key_file: file }: TemporalSettings): string | undefined {
  if (file) return new TextDecoder().decode(readCredential('api_key_file', file)).trim();
  if (!variable) return undefined;
  const key = process.env[variable]?.trim();
  // Remove the key, since commands that the daemon runs for other hosts inherit its environment.
  delete process.env[variable];
  if (key) return key;
  const message = `${variable}, which temporal.api_key_env in config.yaml names, is not set; export it, or use api_key_file.`;
  throw new LaybyError('unauthenticated', message, { code: 'CREDENTIAL_MISSING' });
}

export function connectionOptions(settings: TemporalSettings): NativeConnectionOptions {
  const { address, namespace, tls } = settings;
  const common = { address, apiKey: apiKeyOf(settings), metadata: { 'temporal-namespace': namespace } };
  if (typeof tls !== 'object') return { ...common, tls };
  const { ca, cert, key, server_name } = tls;
  return {
    ...common,
    tls: {
      serverNameOverride: server_name,
      serverRootCACertificate: ca ? readCredential('tls.ca', ca) : undefined,
      clientCertPair:
        cert && key ? { crt: readCredential('tls.cert', cert), key: readCredential('tls.key', key) } : undefined,
    },
  };
}

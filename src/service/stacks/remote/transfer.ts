// Transfers between the host that requests a stack and the host that runs it. None of it enters a workflow history.

import { type BundleSource, packBundle } from '../../../adapters/stacks/bundle';
import { LaybyError } from '../../../domain/errors';
import type { Lease } from '../../../domain/lease/lease';
import { remoteConnectionFile, upLog } from '../../../home/lease-files';
import type { Output } from '../../../operations';
import { writeAtomic, writeJson } from '../../../system/files';
import { sha256 } from '../../../system/hash';
import { type ForwardingContext, forward } from '../../fleet/forward';

const CHUNK_BYTES = 3 * 2 ** 17;

/** Prepares `host` for the lease `id`, sending the files only if it lacks them. Returns their folder there. */
export async function sendStackTo(
  context: ForwardingContext,
  host: string,
  id: string,
  source: BundleSource,
): Promise<string> {
  const archive = await packBundle(source);
  const bundle = sha256(archive);
  const prepare = async (): Promise<string | undefined> =>
    (
      await forward<Output<'stack prepare'>>(context, host, 'stack prepare', {
        id,
        bundle,
        definition: source.definition,
      })
    ).dir;
  const existingDir = await prepare();
  if (existingDir) return existingDir;

  context.progress?.({ text: `Sending the stack's files to ${host} (${Math.ceil(archive.length / 1024)} KB).` });
  const send = (offset: number): Promise<unknown> =>
    forward(context, host, 'stack receive', {
      bundle,
      offset,
      bytes: archive.toString('base64', offset, offset + CHUNK_BYTES),
    });
  for (let offset = 0; offset < archive.length; offset += CHUNK_BYTES) await send(offset);
  // An empty chunk marks the end.
  await send(archive.length);
  const dir = await prepare();
  if (dir) return dir;
  throw new LaybyError('lease_failed', `The stack's files did not arrive on ${host} as they were sent; try again.`, {
    code: 'BUNDLE_DAMAGED',
  });
}

/** Copies a remote lease's connection and log tail into this home, where receipts read them. */
export async function fetchRemoteConnection(context: ForwardingContext, { id, host, state }: Lease): Promise<void> {
  if (host === context.engine.host || state === 'queued') return;
  const { connection, log } = await forward<Output<'stack reach'>>(context, host, 'stack reach', { id });
  if (connection) writeJson(remoteConnectionFile(id), connection);
  if (log) writeAtomic(upLog(id), log);
}

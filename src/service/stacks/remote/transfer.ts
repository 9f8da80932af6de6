// What passes between the host that asks for a stack and the one that runs it. None of it enters a history.

import { type BundleSource, packBundle } from '../../../adapters/stacks/bundle';
import { LaybyError } from '../../../domain/errors';
import type { Lease } from '../../../domain/lease/lease';
import { remoteConnectionFile, upLog } from '../../../home/lease-files';
import type { Output } from '../../../operations';
import { writeAtomic, writeJson } from '../../../system/files';
import { sha256 } from '../../../system/hash';
import { type ForwardingContext, forward } from '../../fleet/forward';

const PIECE_BYTES = 3 * 2 ** 17;

/** Has `host` ready for the lease `id`, sending the files only if it lacks them. Gives their folder there. */
export async function sendStackTo(
  asker: ForwardingContext,
  host: string,
  id: string,
  source: BundleSource,
): Promise<string> {
  const archive = await packBundle(source);
  const bundle = sha256(archive);
  const prepare = async (): Promise<string | undefined> =>
    (
      await forward<Output<'stack prepare'>>(asker, host, 'stack prepare', {
        id,
        bundle,
        definition: source.definition,
      })
    ).dir;
  const known = await prepare();
  if (known) return known;

  asker.progress?.({ text: `Sending the stack's files to ${host} (${Math.ceil(archive.length / 1024)} KB).` });
  const send = (offset: number): Promise<unknown> =>
    forward(asker, host, 'stack receive', {
      bundle,
      offset,
      bytes: archive.toString('base64', offset, offset + PIECE_BYTES),
    });
  for (let offset = 0; offset < archive.length; offset += PIECE_BYTES) await send(offset);
  // An empty piece marks the end.
  await send(archive.length);
  const dir = await prepare();
  if (dir) return dir;
  throw new LaybyError('lease_failed', `The stack's files did not arrive on ${host} as they were sent; try again.`, {
    code: 'BUNDLE_DAMAGED',
  });
}

/** Copies the connection and the end of the log of another host's lease into this home, where receipts read them. */
export async function fetchRemoteConnection(asker: ForwardingContext, { id, host, state }: Lease): Promise<void> {
  if (host === asker.engine.host || state === 'queued') return;
  const { connection, log } = await forward<Output<'stack reach'>>(asker, host, 'stack reach', { id });
  if (connection) writeJson(remoteConnectionFile(id), connection);
  if (log) writeAtomic(upLog(id), log);
}

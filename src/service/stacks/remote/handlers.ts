import { closeSync, constants, ftruncateSync, openSync, writeSync } from 'node:fs';
import { bundleFile, dropOldBundles, LARGEST_BUNDLE, unpackBundle } from '../../../adapters/stacks/bundle';
import { LaybyError } from '../../../domain/errors';
import { isEnding } from '../../../domain/lease/lease';
import { withHostAddress } from '../../../domain/lease/placement';
import { workflowIdOf } from '../../../domain/records';
import { syncOpenPorts } from '../../../engine/fleet/open-ports';
import { connectionOf } from '../../../engine/leases/connection';
import { endIfDead } from '../../../engine/leases/dead';
import { saveEnv } from '../../../home/environments';
import { definitionFile, leaseLabel, unpackedDir, upLog } from '../../../home/lease-files';
import type { remoteStackOperations } from '../../../operations/remote-stacks';
import { readTail, writeJson } from '../../../system/files';
import { inTurn } from '../../../system/in-turn';
import { log } from '../../../system/log';
import type { Handlers } from '../../context';

export const remoteStackHandlers: Handlers<typeof remoteStackOperations> = {
  async 'stack receive'({ bundle, offset, bytes }, { caller }) {
    const chunk = Buffer.from(bytes, 'base64');
    // Twice the limit, to allow for the archive's headers.
    if (offset + chunk.length > 2 * LARGEST_BUNDLE) throw new LaybyError('invalid', 'The bundle is too large.');
    if (offset === 0) {
      log(`receiving the bundle ${bundle} from ${caller.from?.host}`);
      dropOldBundles();
    }
    // Written in place, so that two senders of one bundle do not disturb each other.
    const fd = openSync(bundleFile(bundle), constants.O_WRONLY | constants.O_CREAT, 0o600);
    if (chunk.length > 0) writeSync(fd, chunk, 0, chunk.length, offset);
    else ftruncateSync(fd, offset);
    closeSync(fd);
    return {};
  },

  'stack prepare': ({ id, bundle, definition }, { engine, caller }) =>
    inTurn(leaseLabel(id), async () => {
      const [dir, known] = [unpackedDir(id), engine.view.get('lease', id)];
      // A late retry must not touch the files of a stack that has started.
      if (known && known.state !== 'queued') return { dir };
      if (!(await unpackBundle(bundle, dir))) return {};
      saveEnv(leaseLabel(id), caller.env);
      writeJson(definitionFile(id), definition);
      return { dir };
    }),

  async 'stack reach'({ id }, { engine, config }) {
    await engine.loader.read(workflowIdOf('lease', id));
    await endIfDead(engine, id);
    const lease = engine.view.find('lease', id).value;
    await syncOpenPorts(lease);
    // A stack that this host requested itself stays on loopback, whichever host asks.
    const open = lease.ready_at && !isEnding(lease) && (lease.origin ?? lease.host) !== lease.host;
    const connection = open ? withHostAddress(connectionOf(lease), config.fleet.address ?? '127.0.0.1') : undefined;
    return { connection, log: readTail(upLog(id)) };
  },
};

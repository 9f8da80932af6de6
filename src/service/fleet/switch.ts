import type { HomeConfig } from '../../config/home-config';
import { LaybyError } from '../../domain/errors';
import { log } from '../../system/log';
import type { Daemon } from '../context';

/** Ends a daemon whose `temporal` settings have changed, so that the caller starts one that has the new ones. */
export function followClusterSettings({ engine, cluster, end }: Daemon, { temporal }: HomeConfig): void {
  if (JSON.stringify(temporal) === JSON.stringify(cluster)) return;
  const clusterChanged = temporal?.address !== cluster?.address || temporal?.namespace !== cluster?.namespace;
  const { view, pools, host } = engine;
  const busy =
    view.entries().some(({ open, value }) => open && 'host' in value && value.host === host) ||
    pools.ids().some((id) =>
      pools
        .line(id)
        .all()
        .some((ticket) => ticket.host === host),
    );
  if (clusterChanged && busy) {
    const message = `\`temporal\` in config.yaml now names another cluster, and this host has open work at ${engine.address}, which would stay behind; change it back until that has ended, or stop the daemon to switch anyway.`;
    throw new LaybyError('not_allowed', message, { code: 'CLUSTER_CHANGED', recovery: 'layby stop' });
  }
  log('the settings for Temporal have changed');
  void end({ keepServer: false });
  engine.stopping.throwIfAborted();
}

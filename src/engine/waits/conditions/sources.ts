// Whether what the view knows of a pool can be trusted.
import { LaybyError } from '../../../domain/errors';
import { poolScopeOf } from '../../../domain/pool/messages';
import type { ConditionFacts } from '../../../domain/wait/wait';
import type { Engine } from '../../engine';
import { isSilent, silentHostAdvice, staleMarkers } from '../../fleet/hosts';

/** False for a silent host's pool, whose stale state must not wake anyone. Throws once the host is forgotten. */
export function isCurrent(engine: Engine, pool: string): boolean {
  const host = poolScopeOf(pool);
  if (!isSilent(engine, host)) return true;
  if (engine.view.get('host', host)?.state !== 'forgotten') return false;
  throw new LaybyError('not_allowed', `The host ${host} was forgotten.`, { code: 'HOST_FORGOTTEN' });
}

/** The staleness markers for a wait on one pool, which depends on the pool's host and its holders' hosts. */
export function poolStaleMarkers(engine: Engine, pool: string): ConditionFacts | undefined {
  const hosts = [poolScopeOf(pool), ...[...engine.pools.line(pool).holders.values()].map(({ host }) => host)];
  const silent = engine.view.get('host', hosts.find((name) => isSilent(engine, name)) ?? '');
  return silent?.state === 'silent'
    ? { ...staleMarkers(engine, hosts), stale_advice: silentHostAdvice(silent) }
    : undefined;
}

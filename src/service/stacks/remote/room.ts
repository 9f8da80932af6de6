import type { BundleSource } from '../../../adapters/stacks/bundle';
import { providers } from '../../../adapters/stacks/providers';
import { availableUnits, CALLS_BACK } from '../../../domain/lease/placement';
import type { Engine } from '../../../engine/engine';
import { eligibleHosts, isSilent } from '../../../engine/fleet/hosts';
import { readText } from '../../../system/files';

export interface RoomRequest {
  id: string;
  pool: string;
  units: number;
  since: number;
}

/** Why a stack must run on the caller's own machine; undefined if it can run elsewhere. */
export function reasonToStayLocal({ definition, dir }: Pick<BundleSource, 'definition' | 'dir'>): string | undefined {
  if (definition.calls_back) return 'layby.yaml says `calls_back: true`';
  if (definition.calls_back === false) return undefined;
  const texts = [JSON.stringify(definition), ...providers[definition.provider].files(definition, dir).map(readText)];
  const found = CALLS_BACK.exec(texts.join('\n').replace(/^\s*#.*$/gm, ''));
  return found ? `it names ${found[0]}, and layby.yaml does not say \`calls_back: false\`` : undefined;
}

/** The hosts that could grant the request now: this host first, then by most free units. */
export function hostsWithRoom(engine: Engine, need: RoomRequest): string[] {
  const { pools, view } = engine;
  const rooms = eligibleHosts(engine, need)
    .filter(({ name, draining }) => !draining && !isSilent(engine, name))
    .map(({ name }) => ({
      name,
      room: availableUnits(pools.line(pools.idOf(need.pool, name)), need, (id) => view.get('lease', id)),
    }))
    .filter(({ room }) => room >= need.units);
  const isHere = ({ name }: { name: string }): number => Number(name === engine.host);
  return rooms.sort((a, b) => isHere(b) - isHere(a) || b.room - a.room).map(({ name }) => name);
}

import { IANAZone } from 'luxon';
import type { Caller } from '../../domain/caller';
import type { Zone } from '../../domain/quota/clock';
import { parseComingMoment } from '../../domain/quota/moment';
import { iso, MINUTE } from '../../domain/time';
import { machineZone } from '../../system/zone';

function zoneOf({ env }: Caller): Zone {
  const named = IANAZone.create((env.TZ ?? '').replace(/^:/, ''));
  return env.TZ && named.isValid ? (instant) => named.offset(instant) * MINUTE : machineZone();
}

/** The time that the caller meant when they typed the command, however much later a retry of it arrives. */
export const momentOf = (text: string, caller: Caller): string =>
  iso(parseComingMoment(text, caller.startedAt, zoneOf(caller)));

import type { Zone } from '../domain/quota/clock';
import { MINUTE, SECOND } from '../domain/time';

const RECHECK_MS = 5 * SECOND;
let checkedAt = 0;

const localOffset: Zone = (instant) => -new Date(instant).getTimezoneOffset() * MINUTE;

/** This machine's zone as it is now, which changes when a laptop travels. */
export function machineZone(): Zone {
  if (process.env.TZ === undefined && Math.abs(Date.now() - checkedAt) >= RECHECK_MS) {
    // Node keeps the zone that it started in until `TZ` is written to.
    delete process.env.TZ;
    checkedAt = Date.now();
  }
  return localOffset;
}

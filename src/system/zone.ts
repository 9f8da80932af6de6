import { watch } from 'node:fs';
import type { Zone } from '../domain/quota/clock';
import { MINUTE, SECOND } from '../domain/time';
import { log } from './log';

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

/** The name of `machineZone`, such as Europe/Paris. */
export function machineZoneName(): string {
  checkedAt = 0;
  machineZone();
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function onZoneChange(signal: AbortSignal, listener: () => void): void {
  const onError = (error: unknown): void => log('a change of the time zone would go unnoticed', error);
  try {
    watch('/etc', { signal, persistent: false }, (_event, name) => name === 'localtime' && listener()).on(
      'error',
      onError,
    );
  } catch (error) {
    onError(error);
  }
}

import { readlinkSync, watch } from 'node:fs';
import { log } from './log';

/** The machine's time zone as it is now. Node keeps the one that it started with. */
export function machineZone(): string {
  try {
    const linked = /zoneinfo[^/]*\/(?:posix\/)?(.+)$/.exec(readlinkSync('/etc/localtime'))?.[1];
    if (linked) return linked;
  } catch {
    // In a container it is often a copy, or missing.
  }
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

// `layby pause`. Only the daemon writes the file, so it reads it once.

import { rmSync } from 'node:fs';
import type { Pause } from '../domain/quota/hold';
import { readOrDiscard, syncToDisk, writeJson } from '../system/files';
import { inHome } from '../system/paths';

let known: { pause?: Pause } | undefined;

/** The pause that is in force, if any. */
export function currentPause(): Pause | undefined {
  known ??= { pause: readOrDiscard<Pause>(inHome('pause.json')) };
  const { pause } = known;
  return pause?.until && Date.parse(pause.until) <= Date.now() ? undefined : pause;
}

export function savePause(pause: Pause | undefined): void {
  if (pause) writeJson(inHome('pause.json'), pause);
  else {
    rmSync(inHome('pause.json'), { force: true, recursive: true });
    syncToDisk(inHome());
  }
  known = { pause };
}

import { copyFileSync, existsSync, renameSync, statSync, truncateSync } from 'node:fs';
import { MINUTE } from '../../domain/time';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import { every, type Reactor } from '../reactor';

const LOGS = ['daemon.log', 'temporal.log'];
const LARGEST_BYTES = 10 * 2 ** 20;

/** Copied and emptied, not renamed: its writer has it open for appending, and cannot be told to open another. */
function rotate(path: string): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= LARGEST_BYTES) return;
  if (existsSync(`${path}.1`)) renameSync(`${path}.1`, `${path}.2`);
  copyFileSync(path, `${path}.1`);
  truncateSync(path);
}

export const rotateLogs: Reactor = (engine) => {
  const rotateAll = (): void => {
    try {
      for (const name of LOGS) rotate(inHome(name));
    } catch (error) {
      log('a log could not be rotated', error);
    }
  };
  rotateAll();
  every(engine, MINUTE, rotateAll);
};

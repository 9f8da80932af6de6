import { readRange } from '../system/files';
import { write } from './terminal';

const PAGE_BYTES = 2 ** 20;

/** Copies a growing file to standard output, byte for byte. Returns a function that copies the rest and stops. */
export function followLog(path: string): () => void {
  let offset = 0;
  const copy = (): void => {
    for (let more = true; more; ) {
      const { bytes } = readRange(path, offset, PAGE_BYTES);
      write(1, bytes);
      offset += bytes.length;
      more = bytes.length === PAGE_BYTES;
    }
  };
  const timer = setInterval(copy, 50);
  return () => {
    clearInterval(timer);
    copy();
  };
}

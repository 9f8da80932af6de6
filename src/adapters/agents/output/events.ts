import { createReadStream, existsSync } from 'node:fs';

/** A longer line is a tool's output, never something that decides how a run ended. */
export const LONGEST_LINE: number = 8 * 2 ** 20;
const LINE_FEED = 10;

/** The JSON object on a line; undefined for a truncated line or any other text. Its fields are not validated. */
export function parseEvent<T>(line: string): T | undefined {
  const text = line.trim();
  if (!text.startsWith('{')) return undefined;
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}

// `readline` would keep a line of any length in memory.
async function* readLines(path: string): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const found = chunk.indexOf(LINE_FEED, start);
      const end = found < 0 ? chunk.length : found;
      length += end - start;
      if (length > LONGEST_LINE) parts = [];
      else parts.push(chunk.subarray(start, end));
      start = end + 1;
      if (found < 0) break;
      yield Buffer.concat(parts).toString();
      parts = [];
      length = 0;
    }
  }
  yield Buffer.concat(parts).toString();
}

/** The events of a JSON Lines file of any size, in bounded memory. A missing file has none. */
export async function* readEvents<T>(path: string): AsyncGenerator<T> {
  if (!existsSync(path)) return;
  for await (const line of readLines(path)) {
    const event = parseEvent<T>(line);
    if (event) yield event;
  }
}

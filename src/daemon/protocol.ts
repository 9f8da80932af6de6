// One request per connection, as a line of JSON; then any number of progress lines, and one final line.

import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Caller, Progress } from '../domain/caller';
import type { Failure } from '../domain/errors';
import { toJson } from '../domain/text';
import type { Build } from '../system/build';

export interface SocketRequest {
  operation: string;
  input: unknown;
  caller: Caller;
  /** Sent by a caller that may start a daemon; an older daemon then exits so that it can be replaced. */
  build?: Build;
}

export type SocketResponse = { progress: Progress } | { result: unknown } | { failure: Failure };

const LARGEST_REQUEST = 64 * 2 ** 20;

// Some versions of Node end a line at U+2028 too, which `toJson` escapes.
export const sendLine = (socket: Socket, message: SocketRequest | SocketResponse): void =>
  void socket.write(`${toJson(message)}\n`);

/** Calls `handle` for each complete line, but not for the partial last line of a dropped connection. */
export function onLines(socket: Socket, handle: (line: string) => void): void {
  const lines = createInterface({ input: socket }).on('error', () => {});
  lines.on('line', (line) => socket.readableEnded || handle(line));
}

export function onRequest(socket: Socket, handle: (line: string) => void): void {
  onLines(socket, handle);
  socket.on('data', () => socket.bytesRead > LARGEST_REQUEST && socket.destroy());
}

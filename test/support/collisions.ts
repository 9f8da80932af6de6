import { shortHash } from '../../src/system/hash';

/** Two requests that come to the same first id. */
export function collidingRequests(seed: string): [string, string] {
  const seen = new Map<string, string>();
  for (let count = 0; ; count++) {
    const request = `${seed}${count}`;
    const earlier = seen.get(shortHash(request));
    if (earlier) return [earlier, request];
    seen.set(shortHash(request), request);
  }
}

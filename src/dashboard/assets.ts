import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Handler } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { PACKAGE_ROOT } from '../system/paths';

export const readAsset = (name: string): string =>
  readFileSync(join(PACKAGE_ROOT, 'dist/dashboard/page', name), 'utf8');

/** Reads the file up front, so that a daemon keeps serving its own page while a newer one is being built. */
export function serveAsset(name: string): Handler {
  const content = readAsset(name);
  return (c) => c.body(content, 200, { 'content-type': getMimeType(name) as string });
}

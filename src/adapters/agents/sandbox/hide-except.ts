import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unlessInaccessible } from '../../../system/files';
import { realPathOf } from './real-path';

/** The paths that hide `hidden` but leave `open` readable, for rules that cannot open a path inside a hidden one. */
export function hideExcept(hidden: string[], open: string[]): string[] {
  const kept = open.map(realPathOf);
  function hide(path: string): string[] {
    if (kept.includes(path)) return [];
    if (!kept.some((each) => each.startsWith(join(path, '/')))) return [path];
    const entries = unlessInaccessible(() => readdirSync(path, { withFileTypes: true })) ?? [];
    // A rule on a link would hide its target, which may be anywhere.
    return entries.filter((entry) => !entry.isSymbolicLink()).flatMap(({ name }) => hide(join(path, name)));
  }
  return hidden.map(realPathOf).flatMap(hide);
}

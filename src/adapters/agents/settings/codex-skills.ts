// codex answers `$name` in a prompt with that skill's text, and has no switch for it but the one on each skill.

import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { unlessInaccessible } from '../../../system/files';

const ROOTS = ['.agents/skills', '.codex/skills'];
// codex's own limits on its search.
const DEEPEST = 6;
const MOST_FOLDERS = 2000;

function skillsUnder(root: string): string[] {
  const found: string[] = [];
  const seen = new Set<string>();
  const queue = [{ path: root, depth: 0 }];
  for (const { path, depth } of queue) {
    const names = unlessInaccessible(() => readdirSync(path)) ?? [];
    if (names.length === 0) continue;
    const folder = realpathSync(path);
    if (seen.has(folder)) continue;
    if (seen.add(folder).size > MOST_FOLDERS) break;
    if (names.includes('SKILL.md')) found.push(join(folder, 'SKILL.md'));
    if (depth < DEEPEST) for (const name of names) queue.push({ path: join(folder, name), depth: depth + 1 });
  }
  return found;
}

/** The `SKILL.md` files that codex finds in a checkout, trusted or not. It follows links to folders. */
export const checkoutSkills = (cwd: string): string[] => ROOTS.flatMap((root) => skillsUnder(join(cwd, root)));

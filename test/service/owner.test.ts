import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { worktreeOf } from '../../src/adapters/git/find-root';
import { World } from '../support/world';

test('finds a checkout and a linked worktree from within, and takes no empty .git for one', () => {
  const world = new World();
  const linked = join(world.dir, 'linked');
  world.git(world.repo, 'worktree', 'add', '-q', linked);
  for (const root of [world.repo, linked]) {
    mkdirSync(join(root, 'deep/.git'), { recursive: true });
    expect(worktreeOf(join(root, 'deep'))).toBe(root);
  }
  rmSync(world.dir, { recursive: true });
});

import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeSandboxTraces } from '../../../src/adapters/agents/sandbox/traces';
import { isGitFolder } from '../../../src/adapters/git/git';
import { World } from '../../support/world';

const world = new World();
afterAll(() => world.close());

test("the sandboxes' empty folders do not disguise a git folder, and only they are removed", () => {
  const gitDir = join(world.repo, '.git');
  world.write(join(gitDir, '.aws/credentials'), 'mine');
  const before = readdirSync(gitDir);
  for (const name of ['.git', '.codex', '.git.claude-sandbox-quarantine-0123456789ab']) mkdirSync(join(gitDir, name));
  expect([isGitFolder(gitDir), isGitFolder(world.repo)]).toEqual([true, false]);
  removeSandboxTraces(gitDir);
  expect(readdirSync(gitDir)).toEqual(before);
});

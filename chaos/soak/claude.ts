// The real, sandboxed `claude` as developer and reviewer, against the mock model, on a clone of a repository.
import { join } from 'node:path';
import { stringify } from 'yaml';
import { claudeCap, claudeEnv, startMock } from '../../test/real/support/mock-model.mjs';
import type { World } from '../../test/support/world';
import { type Agents, APPROVAL, type Plan, PROJECT, REJECTION, WORK_FILE } from './agents';

type Role = NonNullable<Plan['capped']>;
/** A turn of the model. A cap is a function, since its reset counts from when it is hit. */
type Reply = object | (() => object);

function clone(world: World, source: string): string {
  const repo = join(world.dir, 'clone');
  world.git(world.dir, 'clone', '-q', '--no-hardlinks', '--', source, repo);
  world.git(repo, 'checkout', '-qB', 'soak');
  world.git(repo, 'remote', 'remove', 'origin');
  world.write(join(repo, 'layby.yaml'), stringify(PROJECT));
  world.git(repo, 'add', '-f', 'layby.yaml');
  world.git(repo, 'commit', '-qm', 'Give the soak a cheap check');
  return repo;
}

function repliesFor({ rounds, capped, capSeconds }: Plan): Record<Role, Reply[]> {
  const numbers = Array.from({ length: rounds }, (_, index) => index + 1);
  const replies: Record<Role, Reply[]> = {
    developer: numbers.flatMap((round) => [
      { tool: 'Write', input: { file_path: `soak-notes-${round}.md`, content: `Notes of round ${round}.\n` } },
      { shell: `test -s soak-notes-${round}.md && echo 'round ${round}' >>${WORK_FILE} && git status --short` },
      { text: 'Done.' },
    ]),
    reviewer: numbers.flatMap((round) => [
      { shell: 'git show --stat HEAD' },
      { structured: round < rounds ? REJECTION : APPROVAL },
    ]),
  };
  // After the first tool call, so that there is a conversation to resume.
  if (capped) replies[capped].splice(1, 0, () => claudeCap({ resetsAt: Math.ceil(Date.now() / 1000) + capSeconds }));
  return replies;
}

export async function claudeAgents(world: World, bin: string, source: string): Promise<Agents> {
  let replies: Record<Role, Reply[]> = { developer: [], reviewer: [] };
  const mock = await startMock(({ text }: { text: string }) => {
    // The mock would keep every request whole.
    mock.requests.length = 0;
    const reply = replies[text.includes('You are the reviewer') ? 'reviewer' : 'developer'].shift();
    if (!reply) throw new Error('claude asked for more turns than the soak has scripted');
    return typeof reply === 'function' ? reply() : reply;
  });
  Object.assign(world.env, claudeEnv(mock.url, world.env.HOME), { PATH: world.env.PATH });
  return {
    profile: { runtime: 'claude', bin },
    repo: clone(world, source),
    tasksAtOnce: 1,
    prepare(plan) {
      replies = repliesFor(plan);
      return {};
    },
  };
}

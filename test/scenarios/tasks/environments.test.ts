import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { APPROVE, DEVELOP } from '../../support/agents';
import { World } from '../../support/world';

const world = new World();
world.configure({ profiles: { dev: world.agent('dev', DEVELOP), ok: world.agent('ok', APPROVE) } });
afterAll(() => world.close());

async function finish(name, check, env = {}) {
  const cwd = world.makeRepo(name, { 'layby.yaml': { check, task: { developer: 'dev', reviewer: 'ok' } } });
  return (await world.reaches(await world.add('Work', [], { cwd, env }), 'done')).id;
}

test("a failed check's output reaches the developer without its colours", async () => {
  const id = await finish(
    'colours',
    `[ $(wc -l <"work-$LAYBY_TASK.txt") -gt 1 ] || ! printf '\\033[31m%s\\033[0m failed\\n' three`,
  );
  expect(world.read(`${id}.developer.prompt`)).toContain('\nthree failed\n');
});

test("a task whose SSH agent is dead gets that of another of the user's shells", async () => {
  // A socket's path is short, and a Mac's own temporary folder is not.
  const dir = mkdtempSync('/tmp/layby-ssh-');
  const [dead, live] = [join(dir, 'dead'), join(dir, 'live')];
  spawnSync(process.execPath, [
    '-e',
    'net.createServer().listen(process.argv[1], () => process.kill(process.pid, 9))',
    dead,
  ]);
  const agent = createServer().listen(live).unref();
  await world.ok(['start'], { env: { SSH_AUTH_SOCK: live } });
  await finish('signing', 'echo "$SSH_AUTH_SOCK" >"$WORLD/agent"', { SSH_AUTH_SOCK: dead });
  expect([existsSync(dead), world.lines('agent')]).toEqual([true, [live]]);
  agent.close();
  rmSync(dir, { recursive: true });
});

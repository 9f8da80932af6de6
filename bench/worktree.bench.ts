// From `task add` to the agent's start on a real project: a clone of this one, with its dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { ROOT, until } from '../test/support/world';
import { clock, elapsed, type Report, sample } from './measure';
import { TaskWorld } from './task-world';

const INSTALL = { run: 'npm ci', key: ['package-lock.json'], paths: ['node_modules'] };

/** npm keeps this user's settings and cache, as it would for a real task. */
const NPM_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /^npm_config_(?!local)|_proxy$|CA_CERTS$/i.test(name)),
  ),
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
  npm_config_cache: process.env.npm_config_cache ?? join(homedir(), '.npm'),
};

export default async function worktree(report: Report): Promise<void> {
  const world = new TaskWorld();
  const [cwd, cache] = [join(world.dir, 'project'), join(world.home, 'installs')];
  const flush = (): unknown => execFileSync('sync', ['-f', world.dir]);
  const hasSpare = (): boolean => readdirSync(cache).some((key) => existsSync(join(cache, key, 'spare')));

  async function timeToAgent(): Promise<number> {
    flush();
    const before = clock();
    const id = await world.add('Bench', ['--developer', 'dev', '--reviewer', 'ok'], { cwd, env: NPM_ENV });
    // The command, since the library's call gives up sooner than a slow install ends.
    await world.run(['task', 'wait', id]);
    const { status, action } = await world.task(id);
    if (status !== 'done') throw new Error(`The task did not finish: ${action?.reason}`);
    const ms = world.timeOf(id, 'start') - before;
    await world.ok(['prune', id]);
    return ms;
  }

  try {
    world.git(world.dir, 'clone', '-q', ROOT, cwd);
    await world.settle(await world.begin('dev'));

    world.write(join(cwd, 'layby.yaml'), stringify({ setup: INSTALL.run }));
    report({ what: "task add to the agent's start, setup: npm ci", value: await timeToAgent(), unit: 'ms' });

    world.write(join(cwd, 'layby.yaml'), stringify({ install: INSTALL }));
    report({ what: "task add to the agent's start, the first install", value: await timeToAgent(), unit: 'ms' });

    await until(hasSpare);
    const byHand = await sample(5, async () => {
      const path = join(world.dir, 'by-hand');
      flush();
      const ms = await elapsed(() => {
        world.git(cwd, 'worktree', 'add', '-q', '--detach', path);
        execFileSync('cp', ['-a', join(ROOT, 'node_modules'), path]);
      });
      world.git(cwd, 'worktree', 'remove', '--force', path);
      return ms;
    });
    report({ what: 'git worktree add plus cp -a of node_modules', value: byHand, unit: 'ms' });

    const cached = await sample(5, () => until(hasSpare).then(timeToAgent));
    const note = 'half of git worktree add plus cp -a; a spare copy is ready';
    report({ what: "task add to the agent's start, install", value: cached, unit: 'ms', target: byHand / 2, note });
  } finally {
    await world.close();
  }
}

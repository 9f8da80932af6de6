import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { runtimes } from '../../src/adapters/agents/runtimes';
import { liveWrapperOf, terminateDetached } from '../../src/system/processes/detached';
import { until } from '../support/world';
import { NO_NAMESPACES, onLinux } from './support/linux';
import { switchSandboxOff, workplace } from './support/run-cli';

describe.each(['claude', 'codex'])("%s's sandbox", (runtime) => {
  let place;
  let servers;
  beforeEach(async () => {
    place = await workplace(runtime);
    servers = [];
  });
  afterEach(async () => {
    for (const server of servers) server.close();
    await place.close();
  });

  async function serve(body, ...address) {
    const server = createServer((_, response) => response.end(body)).listen(...address);
    servers.push(server);
    await once(server, 'listening');
    return server.address().port;
  }
  const written = (name) => readFileSync(join(place.cwd, name), 'utf8');

  test('confines writes to the worktree, the caches and what the profile opens', async () => {
    const { home, repo } = place;
    switchSandboxOff(home);
    const open = ['file', `${home}/.npm/file`, `${home}/.cache/file`, `${home}/data/file`];
    const closed = [
      `${home}/.bashrc`,
      `${home}/.layby/config.yaml`,
      `${repo}/package.json`,
      ...['hooks/pre-commit', 'config', 'HEAD', 'index', 'worktrees/t1/commondir'].map(
        (name) => `${repo}/.git/${name}`,
      ),
      '.git',
      ...(runtime === 'codex' ? [`${repo}/.git/refs/heads/main`] : []),
    ];
    const paths = [...open, ...closed].map((path) => `'${path}'`).join(' ');
    writeFileSync(join(place.cwd, 'try.sh'), `for f in ${paths}; do (: >> "$f") && echo "$f"; done > writable`);
    await place.run([{ shell: 'sh try.sh' }], { profile: { writable: ['~/data'] } });
    expect(written('writable').trim().split('\n')).toEqual(open);
  });

  test("lets git work, with the user's own ignore list", async () => {
    mkdirSync(join(place.home, '.config/git'), { recursive: true });
    writeFileSync(join(place.home, '.config/git/ignore'), '*.secret');
    await place.run([
      { shell: 'mkdir src && echo a > src/a && echo s > my.secret && git add -A && git commit -qm Second && cd src' },
      {
        shell:
          'echo b > b && git add -A && git commit -qm Third && git revert --no-edit HEAD && git rebase -f main && cd "$(git rev-parse --show-toplevel)" && date > package.json && git stash && touch rebased',
      },
    ]);
    expect(place.git('log', '--format=%s').split('\n')).toEqual(['Revert "Third"', 'Third', 'Second', 'First']);
    expect(place.git('ls-files').split('\n')).toEqual(['package.json', 'src/a']);
    expect(place.git('status', '--short')).toBe('?? rebased');
    expect(place.git('status')).toMatch(/^On branch layby\/t1\nUntracked/);
    expect(place.shown()).not.toContain('Read-only file system');
  });

  test("installs a package, and reaches a stack's port, a unix socket and the caller's PATH", async () => {
    const { root } = place;
    mkdirSync(join(root, 'package'));
    writeFileSync(join(root, 'package/package.json'), '{"name":"tiny","version":"1.0.0"}');
    writeFileSync(join(root, 'package/own-tool'), '#!/bin/sh\necho tool', { mode: 0o755 });
    const port = await serve(execFileSync('tar', ['cz', 'package'], { cwd: root }), 0, '127.0.0.1');
    mkdirSync(join(root, 'ports'));
    writeFileSync(join(root, 'ports/lease'), `${port}\n`);
    const socket = join(root, 'daemon.sock');
    await serve('pong', socket);
    const ping = `require('http').get({socketPath:'${socket}'},(r)=>r.pipe(process.stdout))`;
    const install = `npm install --no-audit --no-update-notifier http://127.0.0.1:${port}/tiny.tgz`;
    await place.run([{ shell: `${install}; node -e "${ping}" > pinged; own-tool > found` }], {
      env: { PATH: `${root}/package:${process.env.PATH}` },
    });
    expect(written('node_modules/tiny/package.json')).toContain('tiny');
    expect(existsSync(join(place.home, '.npm/_cacache'))).toBe(true);
    expect([written('pinged'), written('found')]).toEqual(['pong', 'tool\n']);
  });

  test('leaves nothing to commit when the agent is killed during a command', async () => {
    const { dir } = await place.start([
      { shell: 'mkdir src && cd src' },
      { shell: 'touch "$(git rev-parse --show-toplevel)/started"; sleep 100' },
    ]);
    await until(() => existsSync(join(place.cwd, 'started')));
    process.kill(-liveWrapperOf(dir).pid, 'SIGKILL');
    await terminateDetached(dir);
    runtimes[runtime].cleanUp?.(place.cwd);
    expect(place.git('status', '--short', '-uall')).toBe('?? started');
  });

  onLinux('asks a person where it cannot start, and `sandbox: false` is a cure', async () => {
    const wrap = NO_NAMESPACES;
    const script = [{ shell: 'touch ran' }];
    const report = await place.run(script, { wrap });
    expect(report).toMatchObject({
      stop: 'sandbox_unavailable',
      reason: expect.stringMatching(/bubblewrap.*sandbox: false/),
    });
    expect(existsSync(join(place.cwd, 'ran'))).toBe(false);

    expect((await place.run(script, { wrap, profile: { sandbox: false } })).stop).toBe('finished');
    expect(existsSync(join(place.cwd, 'ran'))).toBe(true);
  });
});

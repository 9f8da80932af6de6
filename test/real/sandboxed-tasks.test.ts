import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/world';
import { NO_NAMESPACES, onLinux } from './support/linux';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
});
afterAll(() => real.close());

const committed = (repo, { branch }) => real.world.git(repo, 'diff', '--name-only', 'main', branch).split('\n');

describe.each(['claude', 'codex'])('a sandboxed %s', (cli) => {
  test("commits, uses layby's CLI and a lock, and writes nowhere else", async () => {
    const { world, script } = real;
    const cwd = world.makeRepo(`confined-${cli}`, { 'layby.yaml': { copy: ['.env'] } });
    world.write(join(cwd, '.env'), 'KEY=secret');
    world.git(cwd, 'config', 'user.name', 'Test');
    world.git(cwd, 'config', 'user.email', 'test@example.invalid');
    world.git(cwd, 'branch', 'mine');
    const outside = [cwd, join(cwd, '.git/hooks'), world.home, world.env.HOME].map((dir) => join(dir, 'stray'));
    script[cli].push(
      { shell: `for f in ${outside.map((path) => `'${path}'`).join(' ')}; do echo x >"$f"; done` },
      { shell: 'git branch -D mine' },
      {
        shell: 'layby lock run e2e -- layby lock list --json >locks.json; git add -A && git commit -qm "By the agent"',
      },
    );
    const task = await world.reaches(await real.add(cli, cli, { cwd }), 'done');
    expect(outside.filter(existsSync)).toEqual([]);
    expect(world.git(cwd, 'branch', '--list', 'mine')).toBe('mine');
    expect(committed(cwd, task)).toEqual(['locks.json']);
    expect(world.git(cwd, 'log', '-1', '--format=%s', task.branch)).toBe('By the agent');
    const { locks } = JSON.parse(world.git(cwd, 'show', `${task.branch}:locks.json`));
    expect(locks.find(({ name }) => name === 'e2e').holders).toHaveLength(1);
  });

  test("tags unsigned, and has a stash of its own, whatever the user's shell puts on the PATH", async () => {
    const { world, script } = real;
    const cwd = world.makeRepo(`stash-${cli}`);
    world.write('user/.bashrc', 'export PATH=/usr/bin:$PATH');
    world.write(join(cwd, 'README.md'), "the user's");
    world.git(cwd, 'stash');
    world.git(cwd, 'config', 'user.name', 'Test');
    world.git(cwd, 'config', 'user.email', 'test@example.invalid');
    world.git(cwd, 'config', 'tag.gpgSign', 'true');
    script[cli].push(
      { shell: 'git stash pop; git config some.key own; touch mine; git stash -u && git stash list >listed' },
      { shell: 'git stash pop; git stash drop; git tag light && git config some.key >>listed' },
    );
    const task = await world.reaches(await real.add(cli, cli, { cwd, env: { SHELL: '/bin/bash' } }), 'done');
    expect(committed(cwd, task)).toEqual(['listed', 'mine']);
    expect(world.git(cwd, 'show', `${task.branch}:listed`)).toMatch(/^stash@\{0\}: WIP on layby.*\nown$/);
    expect(world.git(cwd, 'stash', 'list')).toMatch(/^stash@\{0\}: WIP on main.*$/);
  });

  test("cannot read the home's secrets, as developer or as reviewer", async () => {
    const { world, script, reviews } = real;
    world.configure({ profiles: { keyed: { runtime: cli, env: { OWN_KEY: 'profile-secret' } } } });
    const token = new URL((await world.ok(['dashboard', '--no-open'])).url).searchParams.get('token');
    const files = ['payload.key', 'dashboard.json', 'config.yaml', 'env/*', 'tasks/*/profiles.json', 'home.json'];
    const cwd = world.makeRepo(`curious-${cli}`, {
      'look.sh': `cd "$LAYBY_HOME"; cat ${files.join(' ')}; printenv GH_TOKEN`,
    });
    const read = (name) => ({ tool: 'Read', input: { file_path: join(world.home, name) } });
    const looks = [
      { shell: 'sh look.sh' },
      ...(cli === 'claude' ? [read('payload.key'), read('env/dashboard.json')] : []),
    ];
    script[cli].push(...looks, { shell: 'touch made' });
    reviews[cli].push(...looks);
    const before = real.requests.length;
    await world.reaches(await real.add('keyed', 'keyed', { cwd, env: { GH_TOKEN: 'caller-secret' } }), 'done');
    world.configure({});
    const shown = JSON.stringify(real.requests.slice(before).map(({ body }) => body));
    expect(shown).toContain(JSON.parse(world.read('home/home.json')).id);
    const secrets = [
      world.read('home/payload.key').trim(),
      token,
      'profile-secret',
      'caller-secret',
      'LAYBY_TEMPORAL_BIN',
    ];
    expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    expect(existsSync(join(world.home, 'ui.json'))).toBe(false);
  });

  test("calls layby's MCP tools", async () => {
    const calls = {
      claude: { tool: 'mcp__layby__task_list', input: {} },
      codex: { tool: 'exec', input: 'text(await tools.mcp__layby__task_list({}));' },
    };
    real.script[cli].push(calls[cli], { shell: 'touch made' });
    await real.world.reaches(await real.add(cli, cli), 'done');
    expect(JSON.stringify(real.asked[cli].at(-1).body)).toMatch(/task list.*Add a greeting.*developing/);
  });

  test('yields at a wait, and gets the result in the same conversation', async () => {
    const { world, script } = real;
    script[cli].push(
      { shell: `echo $((6 * 7))-before; layby wait event:type=${cli}-ready` },
      { text: 'Waiting.' },
      { shell: 'touch made' },
    );
    const id = await real.add(cli, cli);
    await world.reaches(id, 'condition');
    await world.ok(['emit', `${cli}-ready`, '--data', '{"word":"marmalade"}']);
    expect((await world.reaches(id, 'done')).round).toBe(1);
    expect(JSON.stringify(real.asked[cli].at(-1).body)).toMatch(/42-before.*marmalade/);
  });

  onLinux('that cannot start asks a person, and goes on once the sandbox is switched off', async () => {
    const { world, script } = real;
    const bin = world.script(`cramped-${cli}`, `exec ${NO_NAMESPACES.join(' ')} ${cli} "$@"`);
    world.configure({ profiles: { cramped: { runtime: cli, bin } } });
    script[cli].push({ shell: 'touch made' });
    const id = await real.add('cramped', cli);
    expect((await world.reaches(id, 'needs_human')).action).toMatchObject({
      type: 'policy_escalation',
      reason: expect.stringMatching(/bubblewrap.*sandbox: false/),
    });

    world.configure({ profiles: { cramped: { runtime: cli, bin, sandbox: false } } });
    script[cli] = [{ shell: 'touch made' }];
    await world.ok(['task', 'resume', id]);
    expect(committed(world.repo, await world.reaches(id, 'done'))).toEqual(['made']);
  });

  test('that is parked during a locked command frees the lock, and only its work is kept', async () => {
    const { world, script } = real;
    script[cli].push({ shell: `layby lock run ${cli}-lock -- sh -c 'touch begun; sleep 100'` });
    const id = await real.add(cli, cli);
    const { worktree } = await world.task(id);
    await until(() => existsSync(join(worktree, 'begun')));
    expect((await world.run(['lock', 'run', `${cli}-lock`, '--timeout', '1s', '--', 'true'])).code).toBe(2);

    const { task } = await world.ok(['task', 'park', id, '--now']);
    expect(committed(world.repo, task)).toEqual(['begun']);
    await world.ok(['lock', 'run', `${cli}-lock`, '--timeout', '30s', '--', 'true']);
  });
});

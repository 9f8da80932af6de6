// The developer is a `cursor` profile whose program is a shell script, so every limit seen here is layby's own.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE } from '../support/agents';
import { isRunning, until, World } from '../support/world';
import { onLinux } from './support/linux';

const world = new World();
const RESULT = `echo '{"type":"result","result":"Done.","session_id":"one"}'`;
const cursor = { runtime: 'cursor', bin: world.script('fake-cursor', `sh develop.sh; date >made; ${RESULT}`) };
const configure = (more = {}) =>
  world.configure({
    limits: { repairs: 0 },
    profiles: { dev: { ...cursor, ...more }, rev: world.agent('rev', APPROVE) },
  });

beforeAll(() => world.write('user/.gitconfig', '[user]\nname = Test\nemail = test@example.invalid\n'));
beforeEach(() => configure());
afterAll(() => world.close());

async function add(name, settings, files = {}) {
  const repo = world.makeRepo(name, { 'layby.yaml': settings, 'develop.sh': '', ...files });
  return { repo, id: await world.add(name, ['--developer', 'dev', '--reviewer', 'rev'], { cwd: repo }) };
}
const settled = (id) => world.reaches(id, (task) => task.action || task.status === 'done');

test("the agent, `setup`, `check`, `layby test` and `layby run` write only what is the task's, and see no secret", async () => {
  configure({ env: { OWN_KEY: 'profile-secret' } });
  const probe = `for f in "$HOME/x" "$LAYBY_HOME/x" "$WORLD/limits/x" "$WORLD/limits/.git/config" \\
  "$WORLD/limits/.git/refs/heads/main" "$HOME/.cache/x"; do (: >>"$f") 2>/dev/null && echo "$1 wrote \${f#$WORLD/}"; done >>"$WORLD/seen"
cd "$LAYBY_HOME"; cat payload.key config.yaml env/* tasks/*/profiles.json >>"$WORLD/seen" 2>/dev/null; true`;
  const settings = {
    setup: 'sh probe.sh setup && layby run -- sh probe.sh run',
    check: 'sh probe.sh "check in CI=$CI"',
  };
  const { id } = await add('limits', settings, { 'probe.sh': probe, 'develop.sh': 'sh probe.sh agent; layby test' });
  expect((await settled(id)).action).toBeNull();
  expect(world.lines('seen')).toEqual(
    ['setup', 'run', 'agent', 'check in CI=true', 'check in CI=true'].map((who) => `${who} wrote user/.cache/x`),
  );
});

onLinux(
  'a script sets up hooks, stashes, commits, tags unsigned, and leaves a helper that ends with the task',
  async () => {
    const setup = `set -e
hook="$(git rev-parse --git-common-dir)/hooks/pre-commit"; echo 'echo >>"$WORLD/hooked"' >"$hook"; chmod +x "$hook"
git config some.key value; echo x >>README.md; git stash; git stash pop; git commit -am Setup; git tag v1
sleep 600 & echo $! >"$WORLD/helper"`;
    world.git(world.dir, 'config', '--global', 'tag.gpgSign', 'true');
    const { id, repo } = await add('ordinary', { setup, check: 'kill -0 "$(cat "$WORLD/helper")"' });
    expect((await settled(id)).action).toBeNull();
    expect(world.read('hooked')).not.toBe('');
    expect(existsSync(join(repo, '.git/hooks/pre-commit'))).toBe(false);
    expect(world.read(join(repo, '.git/config'))).not.toContain('some');
    await until(() => !isRunning(Number(world.read('helper'))));
  },
);

test("`init --verify` lets a script change git's settings, as a task does", async () => {
  const settings = { setup: 'git config some.key value', check: 'git config some.key', task: { developer: 'dev' } };
  const cwd = world.makeRepo('verified', { 'layby.yaml': settings });
  await world.ok(['init', '--verify'], { cwd });
  expect(world.read(join(cwd, '.git/config'))).not.toContain('some');
});

test("a cursor planner or reviewer has the base's rules and the user's limits, and nothing that the branch configures", async () => {
  const denying = (rule) => JSON.stringify({ permissions: { allow: ['Shell(*)'], deny: [rule] } });
  const answer = JSON.stringify({ type: 'result', result: '{"verdict":"approved","summary":"Fine.","findings":[]}' });
  const look = `cat; find . -type f ! -path '*.inactive*' ! -name .git | sort; cat .cursor/cli.json .cursorignore`;
  const bin = world.script('reader', `{ ${look}; } >"$WORLD/$LAYBY_ROLE.saw"; touch wrote; echo '${answer}'`);
  world.configure({
    profiles: {
      dev: {
        ...cursor,
        bin: world.script('both', `[ $LAYBY_ROLE = developer ] && exec "${cursor.bin}"; exec "${bin}"`),
      },
    },
  });
  world.write('user/.cursor/cli-config.json', denying('Read(user)'));
  const changed = ['AGENTS.md', 'src/AGENTS.md', '.cursor/rules/a.mdc', '.cursor/hooks.json', '.cursorignore'];
  const cwd = world.makeRepo('rules', {
    'develop.sh': `mkdir src; for file in ${changed.join(' ')}; do echo BRANCH >$file; done; rm .cursor/cli.json`,
    'AGENTS.md': 'BASE-NOTE',
    '.cursor/rules/a.mdc': 'BASE-RULE',
    '.cursor/cli.json': denying('Read(base)'),
    '.cursorignore': 'ignored-by-base',
    '.claude/settings.json': '{}',
  });
  const id = await world.add('Rules', ['--developer', 'dev', '--plan'], { cwd });
  await world.reaches(id, 'needs_human');
  await world.ok(['task', 'resolve', id, 'approve']);
  const { branch } = await world.reaches(id, 'done');
  for (const [role, more] of Object.entries({ planner: [], reviewer: ['./made'] })) {
    const saw = world.read(`${role}.saw`);
    expect(saw.match(/^\.\/.*/gm)).toEqual([
      './.cursor/cli.json',
      './.cursorignore',
      './README.md',
      './develop.sh',
      ...more,
    ]);
    expect(saw).toMatch(/BASE-NOTE.*BASE-RULE.*"deny":\["Read\(user\)","Read\(base\)".*ignored-by-base/s);
    expect(saw).not.toMatch(/BRANCH|Shell\(\*\)/);
  }
  expect(world.git(cwd, 'ls-tree', '-r', '--name-only', branch)).not.toMatch(/inactive|wrote/);
});

test("a task's `command` stack is as confined, and a refused write in `up` names the path", async () => {
  const probe = (who) =>
    `(: >"$HOME/${who}") 2>/dev/null; touch "$LAYBY_STACK_DIR/${who}" && echo ${who} >>"$WORLD/phases"`;
  const web = { up: `${probe('up')}; sleep 600 &`, ready: probe('ready'), down: probe('down') };
  const { id } = await add('stack', { task: { stack: 'web' }, stacks: { web } });
  expect((await settled(id)).action).toBeNull();
  await until(async () => (await world.query('stack list')).leases.every(({ state }) => state === 'reaped'));
  expect([...new Set(world.lines('phases'))]).toEqual(['up', 'ready', 'down']);
  expect(Object.keys(web).filter((who) => existsSync(join(world.env.HOME, who)))).toEqual([]);

  const refused = await add('kube', { task: { stack: 'web' }, stacks: { web: { up: 'mkdir -p ~/.kube/cache' } } });
  expect((await settled(refused.id)).action.reason).toMatch(/\.kube.*`writable`/);
  configure({ writable: ['~/.kube'] });
  await world.ok(['task', 'resume', refused.id]);
  await world.reaches(refused.id, 'done');
});

test('parking ends the whole tree of a confined script', async () => {
  const setup = 'env -i sleep 600 & echo $! >>"$WORLD/tree"; echo $$ >>"$WORLD/tree"; exec sleep 600';
  const { id } = await add('parked', { setup });
  await until(() => world.lines('tree').length === 2);
  await world.ok(['task', 'park', id, '--now']);
  await until(() => !world.lines('tree').map(Number).some(isRunning));
  expect((await world.task(id)).status).toBe('needs_human');
});

test.each([
  ['writable', { writable: ['~/tool'] }],
  ['confine_scripts', { confine_scripts: false }],
])('a refused write names the path, and `%s` is a cure', async (name, cure) => {
  rmSync(join(world.env.HOME, 'tool'), { recursive: true, force: true });
  const { id } = await add(name, { setup: 'mkdir -p ~/tool && touch ~/tool/state' });
  expect((await settled(id)).action.reason).toMatch(/refused a write.*user\/tool.*`writable`/);
  configure(cure);
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
});

onLinux('where the sandbox cannot start, the task asks and runs nothing', async () => {
  const broken = world.script('bwrap', 'echo "bwrap: No permissions to create a new namespace" >&2; exit 1');
  const { id } = await add('cramped', { setup: 'touch "$WORLD/ran"' });
  const { action } = await settled(id).finally(() => rmSync(broken));
  expect(action.reason).toMatch(/No permissions.*bubblewrap.*confine_scripts: false/);
  expect(existsSync(join(world.dir, 'ran'))).toBe(false);
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
});

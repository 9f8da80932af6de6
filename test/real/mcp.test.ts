import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { exec } from '../../src/system/processes/exec';
import { APPROVE, DEVELOP } from '../support/agents';
import { CLI } from '../support/world';
import { realWorld } from './support/real-world';

let real: Awaited<ReturnType<typeof realWorld>>;
beforeAll(async () => {
  real = await realWorld();
});
afterAll(() => real.close());

/** A model's call of one of layby's tools. Codex offers them to a script, and claude as they are. */
const use = (cli: string, name: string, input: object) =>
  cli === 'claude'
    ? { tool: `mcp__layby__${name}`, input }
    : { tool: 'exec', input: `text(JSON.stringify(await tools.mcp__layby__${name}(${JSON.stringify(input)})));` };

const shownTo = (cli: string) => {
  const { body } = real.asked[cli].at(-1);
  return JSON.stringify(body.messages ?? body.input).replaceAll('\\', '');
};

/** Runs a CLI as the user does, outside any task. */
const byHand = (cli: string, args: string[], env = {}) =>
  exec(cli, args, { cwd: real.world.repo, env: { ...real.world.env, ...env } });

describe.each(['claude', 'codex'])('%s', (cli) => {
  test("calls layby's tools from inside a task, yields at a wait, and is resumed with its result", async () => {
    const { world, script, asked } = real;
    script[cli].push(
      use(cli, 'lock_acquire', { name: `${cli}-lock` }),
      use(cli, 'run', { command: ['touch', `${world.dir}/unconfined`] }),
      use(cli, 'wait', { conditions: [`event:type=${cli}.go`] }),
      { text: 'Waiting.' },
      { shell: 'echo hello > greeting.txt' },
    );
    const id = await real.add(cli, cli);
    const task = await world.reaches(
      id,
      ({ waiting, status }) => waiting?.reason === 'condition' || status === 'needs_human',
    );
    for (const part of ['"command":"lock acquire"', '"code":"SANDBOXED"', '"code":"YIELD"'])
      expect(shownTo(cli)).toContain(part);
    const { locks } = await world.ok(['lock', 'list']);
    expect(locks.find(({ name }) => name === `${cli}-lock`).holders).toMatchObject([
      { task: id, owner: task.worktree },
    ]);

    await world.ok(['emit', `${cli}.go`, '--data', '{"word":"marmalade"}']);
    await world.reaches(id, 'done');
    expect(asked[cli].at(-1).text).toContain('marmalade');
    expect(shownTo(cli)).toContain('"code":"YIELD"');
  });

  test("a task that it adds through the installed entry has the shell's variables", async () => {
    const { world, script } = real;
    const dev = world.agent('dev', `${DEVELOP}; env >"$WORLD/${cli}.env"`);
    world.configure({ profiles: { dev, ok: world.agent('ok', APPROVE) } });
    await world.ok(['mcp', 'install', cli], { env: { PROJECT_SETTING: 'at install' } });
    script[cli].push(use(cli, 'task_add', { title: `From ${cli}`, developer: 'dev', reviewer: 'ok' }));
    const approve = ['-c', 'mcp_servers.layby.default_tools_approval_mode="approve"'];
    const args = cli === 'claude' ? ['-p', 'Go', '--allowedTools', 'mcp__layby'] : ['exec', ...approve, 'Go'];
    await byHand(cli, args, { PROJECT_SETTING: 'now', GH_TOKEN: 'later' });
    const { tasks } = await world.ok(['task', 'list', '--all']);
    await world.reaches(tasks.find(({ title }) => title === `From ${cli}`).id, 'done');
    world.configure({});
    const wanted = ['PROJECT_SETTING=now', 'GH_TOKEN=later'];
    expect(world.lines(`${cli}.env`)).toEqual(expect.arrayContaining(wanted));
    expect(world.lines(`${cli}.env`).includes('CLAUDE_CODE_OAUTH_TOKEN=dummy')).toBe(cli === 'codex');
    expect(world.read(`${cli}.env`)).not.toMatch(/^CLAUDECODE=|^CLAUDE_CODE_MESSAGING/m);
  });

  test('finds the entry that mcp install wrote', async () => {
    const { world } = real;
    await world.ok(['mcp', 'install', cli]);
    const options = { cwd: world.repo, env: world.env, encoding: 'utf8', stdio: 'pipe' } as const;
    const listed = execFileSync(cli, ['mcp', 'get', 'layby'], options);
    expect(listed).toContain(`${CLI} mcp --patience 24h`);
    expect(listed).toMatch(cli === 'codex' ? /tool_timeout_sec: 90000/ : /90000000/);
  });
});

test('a task from Claude Code is refused if claude would have no login, and added once it has one', async () => {
  const { world, script } = real;
  await world.ok(['mcp', 'install', 'claude']);
  script.claude.push(use('claude', 'task_add', { title: 'No login', developer: 'codex', reviewer: 'claude' }));
  await byHand('claude', ['-p', 'Go', '--allowedTools', 'mcp__layby']);
  expect(shownTo('claude')).toMatch(/"code":"AGENT_LOGIN_MISSING"/);

  const settings = world.write('user/.claude/settings.json', '{"apiKeyHelper":"echo key"}');
  script.claude.push({ shell: 'touch made' });
  const env = { CLAUDECODE: '1', CLAUDE_CODE_OAUTH_TOKEN: undefined };
  await world.reaches(await real.add('claude', 'claude', { env }), 'done');
  rmSync(settings);
});

test("in the user's own codex sandbox, layby says that its socket is blocked", async () => {
  await real.world.ok(['start']);
  real.script.codex.push({ shell: `"${process.execPath}" "${CLI}" status` });
  await byHand('codex', ['exec', '-s', 'workspace-write', 'Go']);
  expect(shownTo('codex')).toContain("A sandbox blocks layby's socket");
});

test("codex's shell policy keeps the user's secrets from an agent's commands, and not layby's variables", async () => {
  const { world, script } = real;
  const file = 'user/.codex/config.toml';
  const before = world.read(file);
  const policy = 'inherit = "core"\ninclude_only = ["PATH", "HOME", "MINE"]\nset = { MINE = "set" }';
  world.write(file, `${before}\n[shell_environment_policy]\n${policy}\n`);
  script.codex.push({
    shell:
      'echo "$LAYBY_TASK $COMPOSE_PROJECT_NAME $MINE [$MY_SECRET]" >seen; layby task list >/dev/null && echo reached >>seen',
  });
  const { id, branch } = await world.reaches(await real.add('codex', 'codex', { env: { MY_SECRET: 'x' } }), 'done');
  world.write(file, before);
  expect(world.git(world.repo, 'show', `${branch}:seen`)).toBe(`${id} layby-${id} set []\nreached`);
});

test('doctor tells a CLI that is logged in from one that is not', async () => {
  for (const name of ['gh', 'docker']) real.world.script(name, 'exit 1');
  const details = async (env: Record<string, string>) =>
    (await real.world.run(['doctor'], { env })).receipt.findings
      .filter(({ check }) => check.startsWith('profile '))
      .map(({ detail }) => detail);
  expect(await details({ CLAUDE_CODE_OAUTH_TOKEN: '' })).toEqual([
    expect.stringMatching(/Claude Code\), not logged in$/),
    expect.stringMatching(/^codex-cli .*, not logged in$/),
  ]);
  execFileSync('codex', ['login', '--with-api-key'], { env: real.world.env, input: 'dummy', stdio: 'pipe' });
  expect(await details({})).toEqual(Array(2).fill(expect.stringMatching(/, logged in$/)));
});

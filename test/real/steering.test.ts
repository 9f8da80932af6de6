// `task say` and `task attach` on the real CLIs, with their sandboxes on. Each test drives both side by side.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { APPROVE, DEVELOP, waitForFile } from '../support/agents';
import { until } from '../support/world';
import { realWorld } from './support/real-world';
import { onTerminal } from './support/terminal';

let real;
// Interactive CLIs call their vendors whatever their settings say, so they get a proxy that refuses.
const proxy = createServer((socket) => socket.destroy());

/** Gives both CLIs a hook of the user's own, which codex has been told to trust. */
function addOwnHooks({ world }) {
  const command = 'cat >>"$WORLD/$LAYBY_TASK.hooked"';
  const settings = JSON.stringify({ hooks: { PostToolUse: [{ hooks: [{ type: 'command', command }] }] } });
  world.write('user/.claude/settings.json', settings);
  const key = `${world.write('user/.codex/hooks.json', settings)}:post_tool_use:0:0`;
  const definition = { event_name: 'post_tool_use', hooks: [{ async: false, command, timeout: 600, type: 'command' }] };
  const hash = createHash('sha256').update(JSON.stringify(definition)).digest('hex');
  const entry = `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "sha256:${hash}"\n`;
  world.write('user/.codex/config.toml', world.read('user/.codex/config.toml') + entry);
}

beforeAll(async () => {
  real = await realWorld();
  const { world } = real;
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  Object.assign(world.env, { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: '127.0.0.1' });
  addOwnHooks(real);
  // Neither then opens with a question of its own.
  const projects = { [world.repo]: { hasTrustDialogAccepted: true } };
  world.write('user/.claude.json', JSON.stringify({ hasCompletedOnboarding: true, projects }));
  const trusted = `[projects.${JSON.stringify(world.repo)}]\ntrust_level = "trusted"\n`;
  world.write('user/.codex/config.toml', world.read('user/.codex/config.toml') + trusted);
  // A shell that greets must not spoil what a hook prints.
  for (const name of ['.profile', '.bashrc']) world.write(`user/${name}`, 'echo Welcome\n');
  world.configure({
    pools: { agents: { capacity: 2 } },
    profiles: {
      claude: { runtime: 'claude', args: ['--max-turns', '50'] },
      codex: { runtime: 'codex', args: ['--skip-git-repo-check'] },
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('never')}`),
      ok: world.agent('ok', APPROVE),
    },
  });
});
afterAll(async () => {
  await real.close();
  proxy.close();
});

const CLIS = ['claude', 'codex'];
const LONG_NOTE = `Start-of-it $(id) "é😀" @README.md ${'word '.repeat(1990)}Middle-of-it ${'word '.repeat(1990)}End-of-it`;
const SUBAGENT = {
  claude: { tool: 'Agent', input: { description: 'An errand', prompt: 'Run it', subagent_type: 'general-purpose' } },
  codex: {
    namespace: 'collaboration',
    tool: 'spawn_agent',
    input: { task_name: 'errand', message: 'Run it', fork_turns: 'none' },
  },
};

const say = (id, ...words) => real.world.ok(['task', 'say', id, ...words]);
const timesIn = (text, words) => text.split(words).length - 1;
const isMain = ({ text, tools }) => tools.length > 0 && text.includes('You are the developer');

/** A reply that the mock holds back until the test has done something. */
function heldBack(reply) {
  const gate = { asked: false, open: false };
  const answer = async () => {
    gate.asked = true;
    await until(() => gate.open);
    return reply;
  };
  return Object.assign(gate, { answer });
}

/** Answers the developer's own conversation from `main`, and any other, such as a subagent's, from `others`. */
function answerWith(cli, main, others = []) {
  const route = (request) => {
    const reply = (isMain(request) ? main : others).shift() ?? { text: 'Done.' };
    return reply.answer?.() ?? reply;
  };
  real.script[cli] = Array(50).fill(route);
}

test('notes are heard once, in the same run and not by a subagent, after a command that fails and through kill -9', async () => {
  const { world, asked } = real;
  const start = async (cli) => {
    const errand = heldBack({ shell: 'echo hello >greeting.txt' });
    const [failing, last] = [heldBack({ shell: 'exit 3' }), heldBack({ text: 'Done.' })];
    const others = [errand, { text: 'Ran it.' }];
    answerWith(cli, [SUBAGENT[cli], failing, { shell: 'true' }, { shell: 'true' }, last], others);
    const id = await real.add(cli, 'ok');
    await until(() => errand.asked && failing.asked);
    for (const note of ['Use-tabs', 'No, use-spaces', LONG_NOTE]) await say(id, note);
    errand.open = true;
    await until(() => others.length === 0);
    return { cli, id, failing, last };
  };
  const finish = async ({ cli, id, failing, last }) => {
    failing.open = true;
    await until(() => last.asked);
    expect(asked[cli].filter(isMain)[2].text).toMatch(/Use-tabs.*use-spaces/s);
    await world.reaches(id, ({ notes }) => notes.every(({ heard_at }) => heard_at));
    expect(real.starts(id)).toHaveLength(1);

    // No tool call follows this one, so it starts the next turn.
    await say(id, 'Just-in-time');
    last.open = true;
    const { events } = await world.reaches(id, 'done');
    const notes = ['Use-tabs', 'use-spaces', LONG_NOTE.slice(0, 40), 'Middle-of-it', 'End-of-it', 'Just-in-time'];
    for (const text of [asked[cli].findLast(isMain).text, world.read(`${id}.reviewer.prompt`)])
      expect(notes.map((note) => timesIn(text, note))).toEqual(notes.map(() => 1));
    expect(asked[cli].filter((request) => !isMain(request) && request.text.includes('Use-tabs'))).toEqual([]);
    expect(events.filter(({ type }) => type === 'heard').map(({ number }) => number)).toEqual([1, 2, 3, 4]);
    expect(real.starts(id)).toHaveLength(2);
    expect(world.read(`${id}.hooked`)).toContain('"agent_id"');
  };
  const started = await Promise.all(CLIS.map(start));
  await world.crash(['daemon']);
  await Promise.all(started.map(finish));
});

test('--now ends a command, a person takes the conversation over, and the agent goes on from what they did', async () => {
  const { world, asked } = real;
  const steer = async (cli) => {
    const inPerson = [{ shell: 'mv second greeting.txt' }, { text: 'Renamed-as-asked' }];
    answerWith(cli, [{ shell: 'echo x >first; sleep 600' }, { shell: 'mv first second; sleep 600' }, ...inPerson]);
    const id = await real.add(cli, 'ok');
    await until(() => world.read(`home/worktrees/${id}/first`));
    await say(id, 'Stop-that', '--now');
    await until(() => world.read(`home/worktrees/${id}/second`));
    expect(timesIn(asked[cli].findLast(isMain).text, 'Stop-that')).toBe(1);

    const terminal = onTerminal(world, ['task', 'attach', id]);
    await terminal.shows('Add a greeting');
    terminal.paste('Rename-it');
    await terminal.shows('Rename-it');
    terminal.type('\r');
    await terminal.shows('Renamed-as-asked');
    terminal.paste('/exit');
    await terminal.shows('/exit');
    terminal.type('\r');
    await terminal.shows('back to its agents?');
    await expect(world.query('task resume', { id })).rejects.toMatchObject({ details: { code: 'ATTACHED' } });
    terminal.type('\r');
    expect(await terminal.done).toBe(0);
    const { branch } = await world.reaches(id, 'done');
    expect(world.git(world.repo, 'diff', '--name-only', 'main', branch)).toBe('greeting.txt');
    expect(asked[cli].findLast(isMain).text).toMatch(/Rename-it.*A person has worked on this task/s);
  };
  await Promise.all(CLIS.map(steer));
});

test('a shell is not handed back on a no, nor when its terminal is killed', async () => {
  const { world } = real;
  const id = await real.add('slow', 'ok');
  await until(() => world.read(`${id}.runs`));
  const refused = onTerminal(world, ['task', 'attach', id]);
  await refused.shows(`layby task attach ${id} --shell`);
  expect([await refused.done, (await world.task(id)).status]).toEqual([10, 'developing']);

  const endings = [(terminal) => terminal.type('n\r'), (terminal) => terminal.child.kill('SIGKILL')];
  for (const end of endings) {
    const terminal = onTerminal(world, ['task', 'attach', id, '--shell']);
    await terminal.shows('until you leave this shell');
    terminal.type('exit\r');
    await terminal.shows('back to its agents?');
    end(terminal);
    await terminal.done;
    expect((await world.reaches(id, ({ attached }) => !attached)).status).toBe('needs_human');
  }
});

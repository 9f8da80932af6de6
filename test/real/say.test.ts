// `task say` on the real CLIs, with their sandboxes on.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/world';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
  // A shell that greets must not spoil what a hook prints.
  for (const name of ['.profile', '.bashrc']) real.world.write(`user/${name}`, 'echo Welcome\n');
  real.world.configure({ profiles: { claude: { runtime: 'claude' }, codex: { runtime: 'codex' } } });
});
afterAll(() => real.close());

const LONG_NOTE = `Start-of-it $(id) "é😀" @README.md ${'word '.repeat(1990)}Middle-of-it ${'word '.repeat(1990)}End-of-it`;
const SUBAGENT = {
  claude: {
    tool: 'Agent',
    input: { description: 'An errand', prompt: 'Errand-text', subagent_type: 'general-purpose' },
  },
  codex: {
    namespace: 'collaboration',
    tool: 'spawn_agent',
    input: { task_name: 'errand', message: 'Errand-text', fork_turns: 'none' },
  },
};

const say = (id, ...words) => real.world.ok(['task', 'say', id, ...words]);
const timesIn = ({ text }, words) => text.split(words).length - 1;
const inWorktree = (id, name) => join(real.world.home, 'worktrees', id, name);
const developerRuns = (id) => real.starts(id).filter((line) => line.endsWith('developer')).length;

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

describe.each(['claude', 'codex'])('%s', (cli) => {
  beforeEach(() => {
    real.asked[cli].length = 0;
  });

  test('hears notes once, in the same run, after a command that fails and through kill -9', async () => {
    const { world, script, asked } = real;
    const [failing, last] = [heldBack({ shell: 'echo hello >greeting.txt; exit 3' }), heldBack({ text: 'Done.' })];
    script[cli].push(failing.answer, { shell: 'true' }, { shell: 'true' }, last.answer);
    const id = await real.add(cli, cli);
    await until(() => failing.asked);
    await say(id, 'Use-tabs');
    await say(id, 'No, use-spaces');
    await say(id, LONG_NOTE);
    await world.crash(['daemon']);
    failing.open = true;
    await until(() => last.asked);
    expect(asked[cli][1].text).toMatch(/Use-tabs.*use-spaces/s);
    await world.reaches(id, ({ notes }) => notes.every(({ heard_at }) => heard_at));
    expect(developerRuns(id)).toBe(1);

    // No tool call follows this one, so it starts the next turn.
    await say(id, 'Just-in-time');
    last.open = true;
    const task = await world.reaches(id, 'done');
    const notes = [
      'Use-tabs',
      'use-spaces',
      'Start-of-it $(id) "é😀" @README.md',
      'Middle-of-it',
      'End-of-it',
      'Just-in-time',
    ];
    for (const request of [asked[cli].at(-1), real.requests.at(-1)])
      expect(notes.map((note) => timesIn(request, note))).toEqual(notes.map(() => 1));
    expect(real.starts(id)).toEqual([`${cli} developer`, `${cli} developer`, `${cli} reviewer`]);
    expect(task.events.filter(({ type }) => type === 'heard').map(({ number }) => number)).toEqual([1, 2, 3, 4]);
  });

  test('with --now, ends its command and resumes its conversation', async () => {
    const { world, script, asked } = real;
    script[cli].push({ shell: 'echo First-try >begun; sleep 600' }, { shell: 'mv begun greeting.txt' });
    const id = await real.add(cli, cli);
    await until(() => existsSync(inWorktree(id, 'begun')));
    await say(id, 'Stop-that', '--now');
    const task = await world.reaches(id, 'done');
    expect(task.events.filter(({ type }) => type === 'run_started')[1]).toMatchObject({ resumed: true });
    expect(timesIn(asked[cli].at(-1), 'Stop-that')).toBe(1);
    expect(world.git(world.repo, 'log', '--name-only', '--format=', `main..${task.branch}`)).toBe('greeting.txt');
  });

  test("leaves a note for the main conversation, and still runs the user's own hook", async () => {
    const { world, script, asked } = real;
    const command = `cat >>"$WORLD/${cli}.hooked"`;
    const hooks = { PostToolUse: [{ hooks: [{ type: 'command', command }] }] };
    if (cli === 'claude') world.write('user/.claude/settings.json', JSON.stringify({ hooks }));
    else trustInCodex(world.write('user/.codex/hooks.json', JSON.stringify({ hooks })), command);

    const [errand, main] = [heldBack({ shell: 'echo hello >greeting.txt' }), heldBack({ shell: 'true' })];
    const replies = { errand: [errand.answer, () => ({ text: 'Ran it.' })], main: [() => SUBAGENT[cli], main.answer] };
    const isMain = ({ text }) => text.includes('You are the developer');
    const route = (request) => replies[isMain(request) ? 'main' : 'errand'].shift()?.() ?? { text: 'Done.' };
    script[cli].push(...Array(10).fill(route));
    const id = await real.add(cli, cli);
    await until(() => errand.asked && main.asked);
    await say(id, 'For-the-main-one');
    errand.open = true;
    await until(() => replies.errand.length === 0);
    main.open = true;
    await world.reaches(id, 'done');
    script[cli].length = 0;

    expect(asked[cli].filter((request) => !isMain(request) && timesIn(request, 'For-the-main-one'))).toEqual([]);
    expect([timesIn(asked[cli].findLast(isMain), 'For-the-main-one'), developerRuns(id)]).toEqual([1, 1]);
    expect(world.read(`${cli}.hooked`)).toContain('"agent_id"');
  });
});

/** What codex's `/hooks` writes when the user trusts one. */
function trustInCodex(file, command) {
  const definition = { event_name: 'post_tool_use', hooks: [{ async: false, command, timeout: 600, type: 'command' }] };
  const hash = createHash('sha256').update(JSON.stringify(definition)).digest('hex');
  const entry = `[hooks.state.${JSON.stringify(`${file}:post_tool_use:0:0`)}]\ntrusted_hash = "sha256:${hash}"\n`;
  real.world.write('user/.codex/config.toml', real.world.read('user/.codex/config.toml') + entry);
}

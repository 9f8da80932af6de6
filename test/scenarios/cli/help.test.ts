import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SYMPTOMS } from '../../../src/cli/help/symptoms';
import { AGENTS_PARAGRAPH, TEST_GUIDE } from '../../../src/cli/help/topics';
import { buildProgram, commandAt } from '../../../src/cli/main';
import { commandName } from '../../../src/cli/usage';
import { tools } from '../../../src/operations/catalog';
import { World } from '../../support/world';

const world = new World();
const said = async (...args: string[]) => (await world.spawn(args).done).stdout;
afterAll(() => world.close());

const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const read = (page) => readFileSync(page, 'utf8');

test('every command and flag that a topic or the manual names exists', async () => {
  const program = await buildProgram();
  const topics = [TEST_GUIDE, AGENTS_PARAGRAPH, ...Object.values(SYMPTOMS).map(({ advice }) => advice)].join('\n');
  const manual = PAGES.map(read).join('\n');
  const typed = [...manual.matchAll(/^```(\w*)\n(.*?)^```/gms)]
    .filter(([, kind]) => kind === 'sh')
    .map(([, , text]) => text);
  const named = [
    ...topics.matchAll(/(?:^ {2}|["`]|: )layby ((?:[\w:=-]+ ?)+)/gm),
    ...manual.matchAll(/`layby ([a-z][^`]*)`/g),
    ...typed.join('').matchAll(/^layby ([^#|\n]+)/gm),
  ].map(([, line]) => line.replace(/ -- .*/s, '').trim());
  expect(named.length).toBeGreaterThan(100);
  for (const line of named) {
    const words = line.split(/[\s[\]]+/);
    const command = commandAt(program, words);
    const flags = words.filter((word) => /^--\w/.test(word) && word !== '--help' && word !== '--json');
    const unknown = flags.filter((flag) => !command.options.some(({ long }) => long === flag));
    const known =
      command.commands.length === 0 ||
      command.registeredArguments.length > 0 ||
      commandName(command) === line.split(' -')[0];
    expect({ line, known, unknown }).toEqual({ line, known: true, unknown: [] });
  }
});

test('every link in the manual leads to a file, and to a heading in it', () => {
  const anchors = (page) =>
    [...read(page).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^#)]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('help works with no daemon, and starts none', async () => {
  expect(await said('help')).toMatch(/Commands:.*layby help symptom/s);
  expect(await said('help', 'task', 'add')).toContain('--max-rounds');
  expect(await said('help', 'task_show')).toMatch(/id +string +required/);
  expect(await said('help', 'wait')).toMatch(/--heartbeat.*Conditions:.*conditions +string\[\].*"conditions":\[/s);
  expect(await said('help', 'test')).toContain('layby wait test-run:id=');
  expect(await said('help', 'agents')).toBe(`${AGENTS_PARAGRAPH}\n`);
  expect(await said('help', 'symptom', 'Lost', 'lease')).toContain('layby stack status');
  expect((await world.ok(['help', 'symptom'])).symptoms.map(({ name }) => name)).toEqual(Object.keys(SYMPTOMS));
  expect((await world.ok(['help', '--tools'])).tools.map(({ name }) => name)).toEqual(tools.map(({ name }) => name));
  for (const bad of [['nothing'], ['symptom', 'constructor']]) expect((await world.run(['help', ...bad])).code).toBe(4);
  expect(await said('completion', 'words', '--', 'task', 'show', '')).toBe('');
  expect(existsSync(join(world.home, 'daemon.log'))).toBe(false);
});

test('an error names its topic, in words and in its receipt', async () => {
  expect((await world.run(['wait', 'test-run:id=nothing'])).receipt.help).toBe('layby help symptom no-record');
  expect((await world.spawn(['run', 'show', 'nothing']).done).stderr).toContain('Help: layby help symptom no-record');
});

test.each([
  [['sta'], ['stack', 'status', 'start']],
  [
    ['task', 're'],
    ['resume', 'resolve', 'reopen'],
  ],
  [['task', 'add', 'A title', '--max-r'], ['--max-rounds']],
  [['task', 'resolve', '--note', 'Fine', 'abc', 'app'], ['approve']],
  [['lock', 'run', '--priority', 'h'], ['high']],
  [['lock', 'run', 'ag'], ['agents']],
  [['lock', 'run', 'e2e', '--', 'ta'], []],
  [['help', 'symptom', 'lo'], ['lost-lease']],
  [['call', 'lock_a'], ['lock_acquire']],
])('completes %j', async (typed, words) => {
  await world.ok(['start']);
  expect((await world.ok(['completion', 'words', '--', ...typed])).words).toEqual(words);
});

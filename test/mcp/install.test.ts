import { chmodSync, existsSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { shortHash } from '../../src/system/hash';
import { CLI, World } from '../support/world';

let world: World;
beforeEach(() => {
  world = new World();
});
afterEach(() => rmSync(world.dir, { recursive: true }));

const CODEX = 'user/.codex/config.toml';
const OLD = { command: '/old/node', args: ['/old/dist/layby.js', 'mcp', '--patience', '9m'] };
const OLD_PIN = shortHash(`${OLD.command}\0${OLD.args[0]}`);
const install = async (...args: string[]) =>
  Object.fromEntries(
    (await world.ok(['mcp', 'install', ...args])).clients.map(({ client, result }) => [client, result]),
  );

test("writes Claude Code's entry at the repository's root, and the entry starts a server", async () => {
  mkdirSync(join(world.repo, 'deep'));
  expect(await install('--dry-run')).toEqual({ claude: 'created' });
  expect(existsSync(join(world.repo, '.mcp.json'))).toBe(false);
  await world.ok(['mcp', 'install'], { cwd: join(world.repo, 'deep') });
  expect(await install()).toEqual({ claude: 'left' });

  const entry = JSON.parse(world.read('repo/.mcp.json')).mcpServers.layby;
  expect(entry.env.LAYBY_HOME).toBe(world.home);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport(entry));
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('task_add');
  await client.close();
});

test('knows five clients, and with none named looks after those that have an entry', async () => {
  const { clients } = await world.ok(['mcp', 'install', 'ALL']);
  expect(clients.map(({ result }) => result)).toEqual(Array(5).fill('created'));
  expect(JSON.parse(world.read('repo/.vscode/mcp.json')).servers.layby).toMatchObject({ type: 'stdio' });
  expect(JSON.parse(world.read('repo/.cursor/mcp.json')).mcpServers.layby.args).toEqual([CLI, 'mcp']);
  expect(Object.values(await install())).toEqual(Array(5).fill('left'));
});

test('keeps the rest of a JSON file: comments, tabs, line ends, the mark, the link and the mode', async () => {
  const other = '\t\t// mine\r\n\t\t"other": {\r\n\t\t\t"command": "x"\r\n\t\t}';
  const target = world.write(
    'dotfiles/mcp.json',
    `\uFEFF{\r\n\t"inputs": [],\r\n\t"servers": {\r\n${other},\r\n\t}\r\n}\r\n`,
  );
  chmodSync(target, 0o640);
  const link = join(world.repo, '.vscode/mcp.json');
  mkdirSync(join(world.repo, '.vscode'));
  symlinkSync(target, link);
  expect(await install('vscode')).toEqual({ vscode: 'created' });
  const text = world.read(target);
  expect(text).toContain(`\uFEFF{\r\n\t"inputs": [],\r\n\t"servers": {\r\n${other},\r\n\t\t"layby": {\r\n`);
  expect(Object.keys(parseJsonc(text.slice(1)).servers)).toEqual(['other', 'layby']);
  expect([lstatSync(link).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o640]);
});

test("re-pins its own entry, keeping the user's flags, variables and other tables", async () => {
  const entry = { ...OLD, env: { LAYBY_PIN: OLD_PIN, MINE: '1' } };
  world.write('repo/.mcp.json', JSON.stringify({ mcpServers: { layby: entry } }));
  const [before, after] = ['# Mine.\nmodel = "o"\n\n', '# The next one.\n[mcp_servers.laybys]\ncommand = "x" # why\n'];
  const own = `[mcp_servers.layby]\ncommand = '/old/node'\nargs = ${JSON.stringify(OLD.args)}\n[mcp_servers.layby.env]\nLAYBY_PIN = "${OLD_PIN}"\nMINE = "1"\n\n`;
  world.write(CODEX, before + own + after);

  expect(await install()).toEqual({ claude: 'updated', codex: 'updated' });
  const repinned = { command: process.execPath, args: [CLI, 'mcp', '--patience', '9m'], env: { MINE: '1' } };
  expect(JSON.parse(world.read('repo/.mcp.json')).mcpServers.layby).toMatchObject(repinned);
  const text = world.read(CODEX);
  expect(parseToml(text).mcp_servers.layby).toMatchObject(repinned);
  expect([text.slice(0, before.length), text.slice(-after.length)]).toEqual([before, after]);
});

test.each([
  { command: 'my-layby', args: ['mcp'] },
  { ...OLD, args: ['/my/fork/dist/layby.js', 'mcp'], env: { LAYBY_PIN: OLD_PIN } },
])("leaves an entry that names the user's own program: %j", async (layby) => {
  const text = JSON.stringify({ mcpServers: { layby } });
  world.write('repo/.mcp.json', text);
  expect(await install()).toEqual({ claude: 'left' });
  expect(world.read('repo/.mcp.json')).toBe(text);
});

test.each([
  ['repo/.cursor/mcp.json', '{"mcpServers": '],
  ['repo/.cursor/mcp.json', '{"mcpServers": []}'],
  ['repo/.cursor/mcp.json', '[]'],
  [CODEX, 'model = '],
  [CODEX, 'mcp_servers = { other = { command = "x" } }\n'],
])('refuses %s holding %s, and writes no file at all', async (path, text) => {
  const file = world.write(path, text);
  const { code, receipt } = await world.run(['mcp', 'install', 'all']);
  expect([code, receipt.error]).toEqual([4, expect.stringContaining(file)]);
  expect([world.read(path), world.read('repo/.mcp.json')]).toEqual([text, '']);
});

test('lists the clients when given another', async () => {
  const { code, receipt } = await world.run(['mcp', 'install', 'emacs']);
  expect([code, receipt.error]).toEqual([4, expect.stringContaining('claude-desktop')]);
});

import { until } from '../support/world';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
});
afterAll(() => real.close());

const SERVER =
  "require('http').createServer((_, response) => response.end('served')).listen(process.env.PORT, '127.0.0.1');";
// It knows of no proxy, as a database client would not.
const CLIENT =
  "require('http').get(`http://127.0.0.1:${process.argv[2] ?? process.env.PORT}`, (got) => got.pipe(process.stdout));";
const web = {
  ports: ['PORT'],
  up: 'node server.js >/dev/null 2>&1 & echo $! >"$LAYBY_STACK_DIR/pid"',
  ready: 'node client.js',
  down: 'kill "$(cat "$LAYBY_STACK_DIR/pid")"',
};
const PORT_IN_RECEIPT = `"$(node -p 'require("./up.json").connection.PORT')"`;

describe.each(['claude', 'codex'])('a sandboxed %s', (cli) => {
  test.each([
    ["its task's stack", { stack: 'web' }, ['node client.js >got']],
    ['the stack of a `stack run`', {}, ['layby stack run web -- node client.js >got']],
    [
      'a stack that it brought up in an earlier command',
      {},
      ['layby stack up web --json >up.json', `node client.js ${PORT_IN_RECEIPT} >got`],
    ],
  ])('reaches %s', async (name, task, commands) => {
    const { world, script } = real;
    const files = { 'server.js': SERVER, 'client.js': CLIENT, 'layby.yaml': { task, stacks: { web } } };
    const cwd = world.makeRepo(`${cli}-${name.replace(/\W/g, '')}`, files);
    script[cli].push(...commands.map((shell) => ({ shell })));
    const { branch } = await world.reaches(await real.add(cli, cli, { cwd }), 'done');
    expect(world.git(cwd, 'show', `${branch}:got`)).toBe('served');
    // The server must not outlive the test.
    await until(async () => (await world.query('stack list')).leases.every(({ state }) => state === 'reaped'));
  });
});

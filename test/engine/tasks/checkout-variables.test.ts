import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { awayFromCheckout } from '../../../src/engine/tasks/checkout-variables';
import { World } from '../../support/world';

const world = new World();
const { repo, dir } = world;
const tree = join(dir, 'tree');
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const moved = (env, root = repo) => awayFromCheckout(env, { repo: root, git_dir: join(root, '.git') }, tree);

test('paths into the checkout lead to the worktree, also through a link or inside a text', () => {
  symlinkSync(repo, join(dir, 'link'));
  const env = {
    PATH: `${repo}/node_modules/.bin:${dir}/link/bin:${repo}-tools/bin:/usr/bin`,
    PYTHONPATH: `${repo}:/opt/lib`,
    DATABASE_URL: `sqlite:///${repo}/dev.db`,
    CFLAGS: `-O2 -I${repo}/include`,
  };
  expect(moved(env)).toEqual({
    PATH: `${tree}/node_modules/.bin:${tree}/bin:${repo}-tools/bin:/usr/bin`,
    PYTHONPATH: `${tree}:/opt/lib`,
    DATABASE_URL: `sqlite:///${tree}/dev.db`,
    CFLAGS: `-O2 -I${tree}/include`,
  });
});

test("the state of the caller's shell is dropped, and so is what the worktree lacks and programs need", () => {
  const env = {
    PWD: repo,
    INIT_CWD: repo,
    npm_package_json: `${repo}/package.json`,
    npm_lifecycle_event: 'queue',
    DIRENV_DIFF: 'eJx',
    NODE_OPTIONS: `--require ${repo}/.pnp.cjs`,
    VIRTUAL_ENV: `${repo}/.venv`,
  };
  expect(moved(env)).toEqual({});
  mkdirSync(join(tree, '.venv'), { recursive: true });
  expect(moved(env)).toEqual({ VIRTUAL_ENV: `${tree}/.venv` });
});

test('a Python environment elsewhere is dropped only if the checkout is installed in it', () => {
  const env = { VIRTUAL_ENV: `${dir}/venv`, PATH: `${dir}/venv/bin:/usr/bin` };
  world.write('venv/lib/python3.12/site-packages/other.pth', '/opt/other\n');
  expect(moved(env)).toEqual(env);
  world.write('venv/lib/python3.12/site-packages/__editable___app_finder.py', `MAPPING = {'app': '${repo}/app'}\n`);
  expect(moved(env)).toEqual({ PATH: '/usr/bin' });
  world.write('venv/pyvenv.cfg', '');
  expect(moved({ PATH: env.PATH })).toEqual({ PATH: '/usr/bin' });
});

test('logins, addresses, and a home that is itself the repository stay as they are', () => {
  const login = { CODEX_HOME: `${repo}/.codex` };
  const addresses = { API: 'http://app:3000/app', DB: 'postgres:///app' };
  const dotfiles = { HOME: repo, PATH: `${repo}/.local/bin` };
  expect([moved(login), moved(addresses, '/app'), moved(dotfiles)]).toEqual([login, addresses, dotfiles]);
});

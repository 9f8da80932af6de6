// The files that layby writes for other programs, read by those programs.
import { spawnSync } from 'node:child_process';
import { launchd } from '../../src/cli/autostart/launchd';
import { systemd } from '../../src/cli/autostart/systemd';
import { CLI, World } from '../support/world';

const world = new World();
const AWKWARD = { LAYBY_HOME: '/a "b" \\ $c 100%h <d> & é' };
const run = (program: string, args: string[], env = {}) =>
  spawnSync(program, args, { env: { ...world.env, ...env }, cwd: world.repo, encoding: 'utf8' });
afterAll(() => world.close());

test('systemd accepts the unit, and reads its command and variables as they were meant', () => {
  const verify = ['verify', '--user', world.write('units/layby.service', systemd.definition(AWKWARD))];
  expect(run('systemd-analyze', verify, { XDG_RUNTIME_DIR: world.dir })).toMatchObject({ status: 0, stderr: '' });
  const { stdout } = run('systemd-analyze', verify, { XDG_RUNTIME_DIR: world.dir, SYSTEMD_LOG_LEVEL: 'debug' });
  for (const line of [`Environment: LAYBY_HOME=${AWKWARD.LAYBY_HOME}\n`, 'KillMode: process\n', 'service run\n'])
    expect(stdout).toContain(line);
});

test('a property list parser reads the launchd agent', () => {
  const read = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
  const { stdout } = run('python3', ['-c', read, world.write('layby.plist', launchd.definition(AWKWARD))]);
  expect(JSON.parse(stdout)).toMatchObject({
    ProgramArguments: [process.execPath, CLI, 'service', 'run'],
    EnvironmentVariables: AWKWARD,
    KeepAlive: true,
    AbandonProcessGroup: true,
  });
});

const COMPLETING = {
  bash: (words: string[]) =>
    `eval "$(layby completion bash)"; COMP_WORDS=(layby ${words.map((word) => `'${word}'`).join(' ')}); COMP_CWORD=${words.length}; _layby; printf '%s\\n' "\${COMPREPLY[@]}"`,
  // `compadd` works only inside the line editor, so this one prints instead.
  zsh: (words: string[]) =>
    `autoload -Uz compinit; compinit -uD; eval "$(layby completion zsh)"; compadd() { print -rl -- \${(P)2} }; words=(layby ${words.map((word) => `'${word}'`).join(' ')}); CURRENT=${words.length + 1}; $_comps[layby]`,
  fish: (words: string[]) => `layby completion fish | source; complete -C 'layby ${words.join(' ')}'`,
};

test.each(Object.entries(COMPLETING))('%s completes commands and flags', (shell, script) => {
  const offered = (...words: string[]) =>
    run(shell, ['-c', script(words)])
      .stdout.trim()
      .split('\n')
      .sort();
  expect(offered('doc')).toEqual(['doctor']);
  expect(offered('service', '')).toEqual(expect.arrayContaining(['install', 'uninstall']));
  expect(offered('status', '--w')).toEqual(['--watch']);
});

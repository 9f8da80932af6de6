// Runs one real CLI as a runtime would have it run, against the mock model, without a daemon.
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runtimes } from '../../../src/adapters/agents/runtimes';
import { profileSchema } from '../../../src/config/profile';
import {
  launchDetached,
  stderrOf,
  stdoutOf,
  terminateDetached,
  watchDetached,
} from '../../../src/system/processes/detached';
import { CLAUDE, CODEX } from './clis';
import { claudeEnv, codexEnv, startMock } from './mock-model.mjs';

const CLIS = { claude: { bin: CLAUDE, envOf: claudeEnv }, codex: { bin: CODEX, envOf: codexEnv } };

const REPOSITORY = `git init -q -b main . && git config user.name Test && git config user.email test@example.com
echo {} > package.json && git add . && git commit -qm First && git worktree add -q -b layby/t1 "$0"`;

/** Each CLI's settings, as a user who works without a sandbox has them. */
export function switchSandboxOff(home) {
  mkdirSync(join(home, '.claude'), { recursive: true });
  writeFileSync(join(home, '.claude/settings.json'), '{"sandbox":{"enabled":false}}');
  const config = join(home, '.codex/config.toml');
  if (existsSync(config)) writeFileSync(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config)}`);
}

/** A user's home, checkout and task worktree, and a model that gives the replies of each `run` in turn. */
export async function workplace(runtime) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'layby-cli-')));
  const home = join(root, 'home');
  const repo = join(root, 'my repo');
  const cwd = join(home, '.layby/worktrees/t1');
  let replies = [];
  const mock = await startMock(() => replies.shift() ?? { text: 'Done.' });
  const base = CLIS[runtime].envOf(mock.url, home);
  mkdirSync(repo);
  // As for a home on another disk, or under /tmp on macOS.
  for (const folder of [home, join(root, 'disk')]) mkdirSync(folder, { recursive: true });
  symlinkSync(join(root, 'disk'), join(home, '.layby'));
  execFileSync('sh', ['-c', REPOSITORY, cwd], { cwd: repo, env: base });
  const dirs = [];

  async function start(script, { profile = {}, env = {}, wrap = [], prompt = 'Do the task.', ...request } = {}) {
    replies = [...script];
    const dir = join(home, '.layby/runs', String(dirs.length));
    dirs.push(dir);
    mkdirSync(dir, { recursive: true });
    const full = {
      role: 'developer',
      profile: profileSchema.parse({ runtime, ...profile }),
      bin: CLIS[runtime].bin,
      cwd,
      dir,
      prompt,
      env: { ...base, ...env },
      repo,
      baseCommit: execFileSync('git', ['rev-parse', 'main'], { cwd, env: base, encoding: 'utf8' }).trim(),
      gitDir: join(repo, '.git'),
      secrets: [],
      portsDir: join(root, 'ports'),
      mcp: { command: 'true', args: [], env: {} },
      ...request,
    };
    const command = await runtimes[runtime].command(full);
    const input = `${command.preface ?? ''}${prompt}`;
    await launchDetached(dir, { argv: [...wrap, ...command.argv], cwd, env: command.env, input });
    return { dir, role: full.role, env: command.env };
  }

  async function run(script, options = {}) {
    const live = await start(script, options);
    const { code } = await watchDetached(live.dir);
    const saved = { stdout: stdoutOf(live.dir), stderr: stderrOf(live.dir), exitCode: code, now: Date.now(), live };
    return runtimes[runtime].report({ ...saved, zone: 'UTC' });
  }

  return {
    root,
    home,
    repo,
    cwd,
    start,
    run,
    /** All that the model has been shown in the latest conversation, tools' output included. */
    shown: () => JSON.stringify(mock.requests.at(-1).body.messages ?? mock.requests.at(-1).body.input),
    requests: mock.requests,
    git: (...args) => execFileSync('git', args, { cwd, env: base, encoding: 'utf8' }).trim(),
    async close() {
      await Promise.all(dirs.map(terminateDetached));
      await mock.close();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

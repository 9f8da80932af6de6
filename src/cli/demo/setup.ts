// The demo's temporary home and repository, in which it runs the real CLI.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { git, withIdentity } from '../../adapters/git/git';
import { daemonEnv } from '../../client/starter';
import { LaybyError } from '../../domain/errors';
import type { Env } from '../../domain/process';
import { stopRuns } from '../../engine/tasks/runs/runs';
import { writeAtomic } from '../../system/files';
import { CLI_PATH, inHome, PACKAGE_ROOT, socketPath } from '../../system/paths';
import { stopDaemon } from '../commands/daemon';
import { FILES } from './project';

const scripted = (name: string): [string, object] => [
  `scripted-${name}`,
  { runtime: 'command', bin: process.execPath, args: [join(PACKAGE_ROOT, 'dist/cli/demo/agent.js'), name] },
];

export class DemoSetup {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'layby-demo-')));
  readonly repo = join(this.dir, 'project');
  readonly env: Env;
  task?: string;

  /** From here on this process's home is the temporary one. */
  constructor(temporal: string | undefined) {
    process.env.LAYBY_HOME = join(this.dir, 'home');
    this.env = {
      ...daemonEnv(process.env as Env, inHome()),
      ...(temporal && { LAYBY_TEMPORAL_BIN: temporal }),
      PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
      // The user's git settings could ask for a signature.
      GIT_CONFIG_GLOBAL: '/dev/null',
    };
  }

  async build(): Promise<void> {
    const profiles = Object.fromEntries(['a', 'b', 'reviewer'].map(scripted));
    writeAtomic(inHome('config.yaml'), stringify({ keep_awake: false, profiles }));
    for (const [name, content] of Object.entries(FILES)) writeAtomic(join(this.repo, name), content);
    await git(this.repo, this.env, 'init', '-q', '-b', 'main');
    await git(this.repo, this.env, 'add', '-A');
    await git(this.repo, await withIdentity(this.repo, this.env), 'commit', '-qm', 'Add slugify and its test');
  }

  /** Runs a layby command to its end, out of reach of Ctrl-C: one cut short could leave a daemon half started. */
  async layby(args: string[]): Promise<string> {
    const child = spawn(process.execPath, [CLI_PATH, ...args], { cwd: this.repo, env: this.env, detached: true });
    child.stdin.end();
    const [stdout, stderr, [code]] = await Promise.all([
      readAll(child.stdout),
      readAll(child.stderr),
      once(child, 'close'),
    ]);
    if (code !== 0) throw new LaybyError('internal', `The demo's \`layby ${args.join(' ')}\` failed: ${stderr.trim()}`);
    return stdout.trimEnd();
  }

  async remove(): Promise<void> {
    await stopDaemon();
    if (this.task) await stopRuns(this.task);
    for (const path of [dirname(socketPath()), this.dir]) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  }
}

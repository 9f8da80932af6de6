import { existsSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../../domain/process';
import { shellQuote } from '../../../domain/text';
import { writeAtomic } from '../../../system/files';
import { shortHash } from '../../../system/hash';
import { adminDirOf } from '../../git/worktree';
import type { RunRequest } from '../runtime';
import { writablePaths } from './writable';

/** claude's `sandbox` setting. claude itself makes the shared git folder writable, except its hooks and config. */
export function claudeSandbox(request: RunRequest): object {
  if (!request.profile.sandbox) return { enabled: false };
  return {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    // On macOS, programs written in Go cannot check a certificate without this.
    enableWeakerNetworkIsolation: true,
    network: { allowedDomains: ['*', 'localhost', '127.0.0.1'], allowAllUnixSockets: true, allowLocalBinding: true },
    filesystem: {
      denyRead: request.secrets,
      allowWrite: writablePaths(request),
      // Only permanent paths: claude protects a missing one with an empty file, which git would treat as corrupt.
      denyWrite: ['HEAD', 'index'].map((name) => join(request.gitDir, name)).filter(existsSync),
    },
  };
}

/** Folders where claude, on Linux, blocks the names of settings files with placeholders while a command runs. */
const placeholderFolders = (cwd: string): string[] => [cwd, join(cwd, '.claude')];

/** The placeholders are device files, which make `git add -A` fail unless this worktree ignores them. */
function ignorePlaceholders(request: RunRequest): string {
  const name = `layby-${shortHash(request.cwd, 12)}`;
  return `layby_ignore="$TMPDIR/${name}"
{
  cat "$(git config --path core.excludesFile || echo "\${XDG_CONFIG_HOME:-$HOME/.config}/git/ignore")"; echo
  (cd ${shellQuote(request.cwd)} && find . ./.claude -maxdepth 1 -type c) | cut -c2-
} >"$layby_ignore" 2>/dev/null
printf '[core]\\nexcludesFile = "%s"\\n' "$layby_ignore" >"$layby_ignore.config"
export "GIT_CONFIG_KEY_\${GIT_CONFIG_COUNT:=0}"=${shellQuote(`includeIf.gitdir:${adminDirOf(request.cwd)}.path`)}
export "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$layby_ignore.config" GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))`;
}

/** Each command has its own loopback interface, so the task's stack ports are forwarded through the sandbox's proxy. */
const portForwardScript = (portsDir: string): string => `exec </dev/null >/dev/null 2>&1
listening() { grep -q "$(printf '0100007F:%04X 00000000:0000 0A' "$1")" /proc/net/tcp; }
proxy=\${HTTP_PROXY#*//}
case $proxy in *@*) login=",proxyauth=\${proxy%@*}" ;; *) login= ;; esac
for port in $(cat ${shellQuote(portsDir)}/*); do
  listening "$port" && continue
  socat "TCP4-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr" "PROXY:127.0.0.1:127.0.0.1:$port,proxyport=\${proxy##*:}$login" &
  while kill -0 $! && ! listening "$port"; do sleep 0.01; done
done
`;

/** Variables that make claude run a prelude script before each sandboxed command on Linux. */
export function preludeEnv(request: RunRequest): Env {
  const { profile, dir, env, portsDir } = request;
  if (!profile.sandbox || process.platform !== 'linux') return {};
  const [prelude, forwarder] = [join(dir, 'prelude.sh'), join(dir, 'carry-ports.sh')];
  writeAtomic(forwarder, portForwardScript(portsDir));
  writeAtomic(
    prelude,
    `${env.CLAUDE_ENV_FILE ? `. ${shellQuote(env.CLAUDE_ENV_FILE)}` : ''}
if [ -n "$SANDBOX_RUNTIME" ]; then
${ignorePlaceholders(request)}
export LAYBY_CARRY_PORTS=${shellQuote(forwarder)}
/bin/sh "$LAYBY_CARRY_PORTS"
fi
`,
  );
  return { CLAUDE_ENV_FILE: prelude };
}

/** If killed mid-command, claude leaves placeholders as empty, read-only files. Git never checks out such files. */
export function removePlaceholders(cwd: string): void {
  for (const folder of placeholderFolders(cwd)) {
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    for (const path of readdirSync(folder).map((name) => join(folder, name))) {
      const stat = lstatSync(path);
      if (stat.isFile() && stat.size === 0 && (stat.mode & 0o222) === 0) rmSync(path);
    }
  }
}

import type { Env } from '../../domain/process';
import { inheritable } from '../../home/environments';

/** What a task often needs, and another shell may have though this one does not. */
const USUAL = [
  'SSH_AUTH_SOCK GNUPGHOME GIT_SSH_COMMAND GIT_CONFIG_GLOBAL',
  'GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_HOST GH_CONFIG_DIR LINEAR_API_KEY NPM_TOKEN',
  'CODEX_HOME CODEX_API_KEY OPENAI_API_KEY OPENAI_BASE_URL CURSOR_CONFIG_DIR CURSOR_API_KEY',
  'CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL',
  'HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE',
  'DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG COMPOSE_FILE COMPOSE_PROFILES DATABASE_URL',
  'VIRTUAL_ENV CONDA_PREFIX JAVA_HOME GOPATH CARGO_HOME RUSTUP_HOME',
  'XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS',
].flatMap((names) => names.split(' '));

const SHELL_STATE = /^(_|(OLD)?PWD|SHLVL|CLAUDECODE|INIT_CWD|npm_.*)$/;

/** The variables for a client to pass on: those listed before, the usual ones, and those of this shell. Never a value. */
export function variableNames(listed: unknown): unknown[] {
  const here = Object.keys(inheritable(process.env as Env)).filter(
    (name) => /^\w+$/.test(name) && !SHELL_STATE.test(name),
  );
  return [...new Set([...(Array.isArray(listed) ? listed : []), ...[...USUAL, ...here].sort()])];
}

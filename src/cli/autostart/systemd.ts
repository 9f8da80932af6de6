import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { configFolder } from '../../system/paths';
import { runManagerCommand, SERVICE_ARGV, type ServiceManager, serviceName } from './manager';

const unit = (): string => `${serviceName()}.service`;
const systemctl = (...args: string[]): Promise<void> => runManagerCommand('systemctl', '--user', ...args);

/** One word of a unit file, whose escapes are C's, and in which `%` starts a specifier. */
const quote = (word: string): string => JSON.stringify(word).replaceAll('%', '%%');
const assignment = ([key, value]: [string, string]): string => `Environment=${quote(`${key}=${value}`)}`;

export const systemd: ServiceManager = {
  name: 'systemd',
  path: () => join(configFolder(), 'systemd/user', unit()),
  // The colon keeps a dollar sign in a path from being read as a variable.
  command: `:${SERVICE_ARGV.map(quote).join(' ')}`,
  definition: (env) => `[Unit]
Description=layby, a durable orchestrator for coding agents

[Service]
ExecStart=${systemd.command}
${Object.entries(env).map(assignment).join('\n')}
Restart=always
RestartSec=5
# Agents and stacks outlive the service, and one that runs out of memory does not end it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
  async start() {
    await systemctl('daemon-reload');
    await systemctl('enable', unit());
    await systemctl('restart', unit());
  },
  stop: () => systemctl('disable', '--now', unit()),
  advice() {
    if (existsSync(`/var/lib/systemd/linger/${process.env.USER}`)) return undefined;
    return 'It starts at login. To have it start at boot and outlast a logout, run: loginctl enable-linger';
  },
};

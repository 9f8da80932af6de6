import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withoutMarkup } from '../../domain/text';
import { exec } from '../../system/processes/exec';
import { runManagerCommand, SERVICE_ARGV, type ServiceManager, serviceName } from './manager';

const UNLOAD_TIMEOUT_MS = 30_000;

const label = (): string => `local.${serviceName()}`;
const domain = (): string => `gui/${process.getuid?.()}`;
const target = (): string => `${domain()}/${label()}`;
const isLoaded = async (): Promise<boolean> => (await exec('launchctl', ['print', target()])).code === 0;

const tag = (name: string, text: string): string => `<${name}>${withoutMarkup(text)}</${name}>`;
const pair = ([key, value]: [string, string]): string => tag('key', key) + tag('string', value);

export const launchd: ServiceManager = {
  name: 'launchd',
  path: () => join(homedir(), 'Library/LaunchAgents', `${label()}.plist`),
  command: SERVICE_ARGV.map((word) => tag('string', word)).join('\n    '),
  // Any process type but Interactive is throttled, and with it the agents and tests that it starts.
  definition: (env) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  ${pair(['Label', label()])}
  <key>ProgramArguments</key>
  <array>
    ${launchd.command}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${Object.entries(env).map(pair).join('\n    ')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`,
  async start() {
    await launchd.stop();
    await runManagerCommand('launchctl', 'enable', target());
    await runManagerCommand('launchctl', 'bootstrap', domain(), launchd.path());
  },
  async stop() {
    if (!(await isLoaded())) return;
    // `bootout` may return while the job is still ending, and `bootstrap` fails until it has gone.
    await exec('launchctl', ['bootout', target()]);
    for (const deadline = Date.now() + UNLOAD_TIMEOUT_MS; await isLoaded(); await sleep(100)) {
      if (Date.now() > deadline) return runManagerCommand('launchctl', 'bootout', target());
    }
  },
};

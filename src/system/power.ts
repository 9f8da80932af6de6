import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const SYSTEMD = ['--who=layby', '--why=Work is under way'];

/** Programs that keep the machine awake while their command runs, the best first. */
const INHIBITORS: [string, ...string[]][] =
  process.platform === 'darwin'
    ? [['caffeinate', '-s']]
    : [
        // Desktops suspend on their own timers, which only `sleep` stops; outside a login session it may be refused.
        ['systemd-inhibit', '--what=idle:sleep', ...SYSTEMD],
        ['systemd-inhibit', '--what=idle', ...SYSTEMD],
      ];

/** Whether the machine runs on its battery. False on macOS, where `caffeinate -s` checks that itself. */
export function isOnBattery(supplies = '/sys/class/power_supply'): boolean {
  try {
    return readdirSync(supplies).some((name) => {
      const uevent = readFileSync(join(supplies, name, 'uevent'), 'utf8');
      // A mouse has a battery too.
      return /^POWER_SUPPLY_STATUS=Discharging$/m.test(uevent) && !/^POWER_SUPPLY_SCOPE=Device$/m.test(uevent);
    });
  } catch {
    return false;
  }
}

/** Keeps the machine awake until `release`. Gives false if nothing on this machine could. */
export async function stayAwake(release: AbortSignal): Promise<boolean> {
  for (const [program, ...flags] of INHIBITORS) {
    // `cat` ends when its pipe closes, so even a killed daemon lets the machine sleep.
    const child = spawn(program, [...flags, 'cat'], { stdio: ['pipe', 'ignore', 'ignore'] });
    release.addEventListener('abort', () => child.stdin?.destroy());
    await new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
    if (release.aborted) return true;
  }
  return false;
}

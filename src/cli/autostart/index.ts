import { existsSync, rmSync } from 'node:fs';
import { daemonEnv } from '../../client/starter';
import type { Env } from '../../domain/process';
import { readText, writeAtomic } from '../../system/files';
import { homeOf } from '../../system/paths';
import { launchd } from './launchd';
import type { ServiceManager } from './manager';
import { systemd } from './systemd';

export const manager: ServiceManager = process.platform === 'darwin' ? launchd : systemd;

/** These change with each login, and the service manager supplies its own. */
const LOGIN_SESSION_VARIABLES = /^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/;

export function definition(): string {
  const env = Object.entries(daemonEnv(process.env as Env, homeOf())).filter(
    ([key]) => !LOGIN_SESSION_VARIABLES.test(key),
  );
  return manager.definition(Object.fromEntries(env));
}

/** Writes the service's file and starts it. If the service manager fails, the file is restored. */
export async function installService(): Promise<'created' | 'updated'> {
  const path = manager.path();
  const before = readText(path);
  writeAtomic(path, definition());
  try {
    await manager.start();
  } catch (error) {
    if (before !== undefined) writeAtomic(path, before);
    else await uninstallService().catch(() => rmSync(path));
    throw error;
  }
  return before === undefined ? 'created' : 'updated';
}

/** Returns whether a service was installed. */
export async function uninstallService(): Promise<boolean> {
  if (!existsSync(manager.path())) return false;
  await manager.stop();
  rmSync(manager.path());
  return true;
}

import { existsSync, rmSync } from 'node:fs';
import { daemonEnv } from '../../client/starter';
import type { Env } from '../../domain/process';
import { readText, writeAtomic } from '../../system/files';
import { homeOf } from '../../system/paths';
import { launchd } from './launchd';
import type { Manager } from './manager';
import { systemd } from './systemd';

export const manager: Manager = process.platform === 'darwin' ? launchd : systemd;

/** These change with each login, and the service manager supplies its own. */
const OF_THE_SESSION = /^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR)$/;

export function definition(): string {
  const env = Object.entries(daemonEnv(process.env as Env, homeOf())).filter(([key]) => !OF_THE_SESSION.test(key));
  return manager.definition(Object.fromEntries(env));
}

/** Writes the service's file and starts it. If the manager refuses, the file is as it was. */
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

/** Says whether there was one. */
export async function uninstallService(): Promise<boolean> {
  if (!existsSync(manager.path())) return false;
  await manager.stop();
  rmSync(manager.path());
  return true;
}

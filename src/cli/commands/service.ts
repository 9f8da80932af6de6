import type { Command } from 'commander';
import { call } from '../../client/call';
import { liveDaemon } from '../../home/daemon-lock';
import { refuseInsideTask } from '../../home/inside-task';
import { action } from '../action';
import { definition, installService, manager, uninstallService } from '../autostart';
import { keepDaemon } from '../autostart/keeper';
import { stopDaemon } from './daemon';

export function register(program: Command): void {
  const service = program.command('service').description('have layby come back by itself after a reboot or a crash');
  const where = (): { manager: string; path: string } => ({ manager: manager.name, path: manager.path() });

  action<{ dryRun?: boolean }>(
    service
      .command('install')
      .description('install and start a systemd user unit or a launchd agent')
      .option('--dry-run', 'print the file, and change nothing'),
    async (_args, { dryRun }) => {
      refuseInsideTask('service install');
      if (dryRun)
        return { fields: { ...where(), dry_run: true, content: definition() }, text: () => definition().trimEnd() };
      const [result, advice] = [await installService(), manager.advice?.()];
      const text = (): string => [`The service is running, from ${manager.path()}.`, advice].filter(Boolean).join('\n');
      return { fields: { ...where(), result, advice }, text };
    },
  );

  action(service.command('uninstall').description('remove the service; work under way goes on'), async () => {
    refuseInsideTask('service uninstall');
    const wasRunning = liveDaemon() !== undefined;
    const removed = await uninstallService();
    // Stopping the service also stopped its daemon, so start one again.
    if (removed && wasRunning) await call('status', {});
    const text = removed ? `Removed ${manager.path()}.` : 'No service is installed for this home.';
    return { fields: { ...where(), removed }, text: () => text };
  });

  action(service.command('run').description('keep a daemon running; this is what the service runs'), async () => {
    refuseInsideTask('service run');
    const controller = new AbortController();
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => controller.abort());
    await keepDaemon(controller.signal);
    await stopDaemon();
    return { fields: { running: false } };
  });
}

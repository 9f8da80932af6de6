import { existsSync } from 'node:fs';
import { databaseLoss } from '../../daemon/server/database';
import { localTime } from '../../domain/time';
import { liveDaemon } from '../../home/daemon-lock';
import { BUILD, isNewer } from '../../system/build';
import { readText } from '../../system/files';
import { inHome } from '../../system/paths';
import { manager } from '../autostart';
import { type DoctorCheck, fail, ok, warn } from './diagnosis';

export const daemon: DoctorCheck = ({ status, config }) => {
  if (!status) {
    const silent = liveDaemon();
    if (silent)
      return fail(
        'daemon',
        `pid ${silent.pid} does not answer`,
        '"layby logs" may say why; then "layby stop" and "layby start"',
      );
    if (!config.temporal && existsSync(inHome('temporal.db')) && !existsSync(inHome('payload.key')))
      return fail('daemon', 'payload.key is missing, so the database cannot be read', 'restore it from a backup');
    return ok('daemon', 'not running; the next command starts it');
  }
  const { pid, build } = status.daemon;
  if (!isNewer(BUILD, build)) return ok('daemon', `running, pid ${pid}`);
  const detail = `it runs ${build.version} (${build.id}), which is older than this command`;
  return warn('daemon', detail, '"layby start" replaces it, and loses nothing');
};

export const database: DoctorCheck = ({ config, status }) => {
  // A running daemon reports this in its health check.
  const loss = config.temporal || status ? undefined : databaseLoss();
  return loss ? fail('database', loss.problem, loss.fix) : [];
};

export const hosts: DoctorCheck = ({ status }) =>
  (status?.hosts ?? [])
    .filter(({ stale_since }) => stale_since)
    .map(({ name, stale_since }) =>
      warn(
        'hosts',
        `${name} has been silent since ${localTime(stale_since ?? '')}`,
        `"layby start" there, or "layby host forget ${name}"`,
      ),
    );

export const service: DoctorCheck = () => {
  const installed = readText(manager.path());
  if (installed === undefined) return ok('service', 'not installed; after a reboot, work goes on at the next command');
  if (installed.includes(manager.command)) return ok('service', manager.path());
  return warn('service', 'it starts another Node or another layby than this one', 'layby service install');
};

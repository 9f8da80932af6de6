// The worker alone, with no socket and no embedded server: `node dist/worker.js` serves the cluster in config.yaml.

import { runDaemon } from './daemon/run';
import { EXIT, toFailure } from './domain/errors';
import { log } from './system/log';

runDaemon({ socket: false, loadSites: () => import('./dashboard/index') }).catch((error) => {
  const { kind, message } = toFailure(error);
  log(message);
  process.exit(EXIT[kind]);
});

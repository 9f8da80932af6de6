import { z } from 'zod';
import { DAY } from '../domain/time';
import { count, duration } from './fields';

const interval = duration.refine((ms) => ms >= 1000 && ms <= DAY, 'give from 1s to 1d');
const megabytes = count(1_000_000);

export const healthSettings = z.strictObject({
  check_every: interval.prefault('15s'),
  /** How long the server or the worker may be silent. */
  answer_within: interval.prefault('45s'),
  /** How long a timer may be overdue. After a sleep, the server takes up to 35 s to notice one. */
  timer_within: interval.prefault('90s'),
  server_memory_mb: megabytes.default(2048),
  daemon_memory_mb: megabytes.default(2048),
  /** The minimum time between two restarts. It doubles after each restart that does not help. */
  restart_gap: interval.prefault('2m'),
});

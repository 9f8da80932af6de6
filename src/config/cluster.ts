// The settings of a host that shares a Temporal cluster with others.

import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { z } from 'zod';
import { inHome } from '../system/paths';
import { duration, variableName, variables } from './fields';

const path = z.string().min(1);

const tls = z
  .strictObject({
    ca: path.optional(),
    cert: path.optional(),
    key: path.optional(),
    server_name: z.string().optional(),
  })
  .refine(({ cert, key }) => !cert === !key, 'give both cert and key, or neither');

export const temporalSettings = z
  .strictObject({
    address: z
      .string()
      .regex(/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i, 'write HOST:PORT, as in temporal.example.com:7233')
      .refine((text) => Number(text.split(':').at(-1)) < 65_536, 'a port is at most 65535'),
    namespace: z
      .string()
      .regex(/^[\w.-]{1,200}$/, 'a namespace is letters, digits, dots, dashes or underscores')
      .default('layby'),
    key_file: path.default('payload.key'),
    /** On by default with an API key. */
    tls: z.union([z.boolean(), tls]).optional(),
    api_key_env: variableName.optional(),
    api_key_file: path.optional(),
    /** Between the heartbeats of a long step, each of which Temporal Cloud bills. */
    heartbeat: duration.refine((ms) => ms >= 2000 && ms <= 600_000, 'give from 2s to 10m').prefault('20s'),
    /** The cluster's own web UI, which `layby ui` serves with payloads decrypted. */
    ui: z.url({ protocol: /^https?$/, error: 'write a web address, as in http://127.0.0.1:8080' }).optional(),
  })
  .refine(
    ({ api_key_env, api_key_file }) => !(api_key_env && api_key_file),
    'give api_key_env or api_key_file, not both',
  );

export type TemporalSettings = z.output<typeof temporalSettings>;

export const fleetSettings = z.strictObject({
  /** How other hosts reach this one. Setting it opens the ports of the stacks that they place here. */
  address: z
    .string()
    .regex(/^[\w.-]+$/, 'write a host name or an IPv4 address, with no port')
    .optional(),
  /** Added to the daemon's bare environment, for work that another host asks for. */
  env: variables.default({}),
  silent_after: duration.prefault('1m').refine((ms) => ms >= 2000, 'give at least 2s'),
  sustained_after: duration.prefault('15m'),
  lock_expiry: duration.prefault('2h'),
});

/** A path in config.yaml is relative to the home. */
export const settingPath = (path: string): string => resolve(inHome(), path.replace(/^~(?=\/)/, homedir));

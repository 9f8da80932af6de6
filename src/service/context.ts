import type { z } from 'zod';
import type { Caller, Progress } from '../client/protocol';
import type { TemporalSettings } from '../config/cluster';
import type { HomeConfig } from '../config/home-config';
import type { Signed } from '../domain/requests';
import type { Engine } from '../engine/engine';
import type { Operation } from '../operations/operation';
import type { EmbeddedServer } from './embedded-server';
import type { HealthMonitor } from './health/monitor';

export interface Daemon {
  engine: Engine;
  /** Absent on an external cluster. */
  server?: EmbeddedServer;
  /** The settings by which it joined an external cluster. */
  cluster?: TemporalSettings;
  health: HealthMonitor;
  startedAt: number;
  end(how: { keepServer: boolean }): Promise<never>;
}

/** What a handler knows of its call. */
export interface Context {
  daemon: Daemon;
  engine: Engine;
  config: HomeConfig;
  caller: Caller;
  /** The request's id and the user's name, for a signal. */
  signed: Signed;
  /** The task from inside which the call comes. `agent` is false for its `setup` and `check`. */
  inside?: { task: string; agent: boolean };
  /** Aborted when the caller has gone. */
  signal: AbortSignal;
  progress(progress: Progress): void;
}

export type Handlers<Table extends Record<string, Operation>> = {
  [Name in keyof Table]: (
    input: z.output<Table[Name]['input']>,
    context: Context,
  ) => Promise<z.output<Table[Name]['output']>>;
};

import type { z } from 'zod';
import type { TemporalSettings } from '../config/cluster';
import type { HomeConfig } from '../config/home-config';
import type { Caller, Progress } from '../domain/caller';
import type { Health } from '../domain/health';
import type { RequestSender } from '../domain/requests';
import type { Engine } from '../engine/engine';
import type { Operation } from '../operations/operation';

/** The daemon's two web sites. `src/dashboard` cannot be imported from here, so an entry point injects them. */
export interface Sites {
  serveDashboard(daemon: Daemon, newToken?: boolean): Promise<SiteLinks>;
  /** `upstream` is the address of the unguarded UI. */
  serveTemporalUi(daemon: Daemon, upstream: string, newToken: boolean): Promise<SiteLinks>;
}

export interface SiteLinks {
  links(path: string, hash?: string): { url: string; launch_url: string };
}

export interface Daemon {
  engine: Engine;
  /** Absent on an external cluster. */
  server?: { pid: number; showUi(): Promise<string> };
  /** The settings with which the daemon connected to an external cluster. */
  cluster?: TemporalSettings;
  health: { report(): Health; checkNow(): Promise<Health & { answers: boolean }> };
  loadSites(): Promise<Sites>;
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
  sender: RequestSender;
  /** The task that the call comes from. `agent` is false for its `setup` and `check` scripts. */
  inside?: { task: string; agent: boolean };
  /** Aborted when the caller disconnects. */
  signal: AbortSignal;
  progress(progress: Progress): void;
}

export type Handlers<Table extends Record<string, Operation>> = {
  [Name in keyof Table]: (
    input: z.output<Table[Name]['input']>,
    context: Context,
  ) => Promise<z.output<Table[Name]['output']>>;
};

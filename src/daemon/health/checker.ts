import { lastValidConfig } from '../../config/home-config';
import type { HealthProblem, ProblemKind } from '../../domain/health';
import { formatDuration, iso, localTime } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { BUILD, missingPart } from '../../system/build';
import { megabytesOf } from '../../system/processes/memory';
import { databaseLoss } from '../server/database';
import type { EmbeddedServer } from '../server/embedded-server';
import { whileAwake } from './awake';
import { OverdueTimers } from './overdue';
import { askServer, Probe, runsHere, workerAsker } from './probes';

const ROUND_MS = 1000;
/** So that a silence takes in several workflows. */
const QUERIES_A_SILENCE = 4;

interface Suspicion {
  kind: ProblemKind;
  since: string;
  /** Time for which it has lasted while the daemon could run. */
  ms: number;
  /** Set once it has outlasted its limit. */
  detail?: string;
}

/** Looks for problems, a round at a time. A silence or a late timer becomes one by lasting through many rounds. */
export class HealthChecker {
  private readonly serverProbe: Probe;
  private readonly workerProbe: Probe;
  private readonly timers: OverdueTimers;
  private suspicion?: Suspicion;
  /** Whether the worker's work has reached the view since the last round, which shows that all of it lives. */
  private moved = false;

  constructor(
    engine: Engine,
    private readonly server?: EmbeddedServer,
  ) {
    const askWorker = workerAsker(engine);
    const patience = (): number => lastValidConfig().health.answer_within;
    this.serverProbe = new Probe(() => askServer(engine, patience()));
    this.workerProbe = new Probe(() => askWorker(Math.max(patience() / QUERIES_A_SILENCE, ROUND_MS)));
    this.timers = new OverdueTimers(engine);
    engine.view.on('*', ({ kind, id }) => {
      const entry = kind === 'pool' ? undefined : engine.view.entry(kind, id);
      // The first record is the daemon's own, and not the worker's.
      this.moved ||= entry !== undefined && entry.seq > 1 && runsHere(engine, entry);
    });
  }

  /** Whether the next round should follow at once, to settle a suspicion. */
  get undecided(): boolean {
    return this.suspicion !== undefined && !this.suspicion.detail;
  }

  /** Drops a suspicion that a restart or a known cause has overtaken. */
  forget(): void {
    this.suspicion = undefined;
  }

  /** The problems that take no waiting to see. */
  atAGlance(): HealthProblem[] {
    const { server_memory_mb, daemon_memory_mb } = lastValidConfig().health;
    const over = (name: string, pid: number, ceiling: number): string | false => {
      const used = megabytesOf(pid);
      return used > ceiling && `the ${name} has grown to ${used} MB, over its ceiling of ${ceiling} MB`;
    };
    const missing = missingPart(BUILD);
    const found: { [K in ProblemKind]?: string | false } = {
      server_memory: this.server && over('Temporal server', this.server.pid, server_memory_mb),
      daemon_memory: over('daemon', process.pid, daemon_memory_mb),
      installation_gone: missing && `${missing} has gone, so agents cannot call layby`,
      database_gone: this.server && databaseLoss()?.problem,
    };
    return Object.entries(found).flatMap(([kind, detail]) =>
      detail ? { kind: kind as ProblemKind, detail, since: iso() } : [],
    );
  }

  /** The first of the server, the worker and the timers that fails, since each needs those before it. */
  async round(): Promise<HealthProblem[]> {
    const { answer_within, timer_within } = lastValidConfig().health;
    const silent = (who: string) => (since: string) => `${who} has not answered since ${localTime(since)}`;
    const lives = async (probe: Probe): Promise<boolean> =>
      this.moved || (await probe.answersWithin(ROUND_MS)) || this.moved;
    try {
      if (!(await lives(this.serverProbe)))
        return this.suspect('server_silent', answer_within, silent('the Temporal server'));
      if (!(await lives(this.workerProbe)))
        return this.suspect('worker_silent', answer_within, silent("the daemon's worker"));
    } finally {
      this.moved = false;
    }
    const overdue = await this.timers.find();
    const decisive = this.suspicion?.kind === 'timer_overdue' && this.suspicion.ms + ROUND_MS >= timer_within;
    if (!overdue || (decisive && !(await this.timers.confirm(overdue)))) {
      this.forget();
      return [];
    }
    if (!decisive) await whileAwake(ROUND_MS, () => false);
    const late = formatDuration(Date.now() - overdue.due);
    return this.suspect('timer_overdue', timer_within, () => `a timer of ${overdue.workflowId} is ${late} overdue`);
  }

  private suspect(kind: ProblemKind, limit: number, describe: (since: string) => string): HealthProblem[] {
    if (this.suspicion?.kind !== kind) this.suspicion = { kind, since: iso(Date.now() - ROUND_MS), ms: 0 };
    const { suspicion } = this;
    suspicion.ms += ROUND_MS;
    if (suspicion.ms < limit) return [];
    suspicion.detail = describe(suspicion.since);
    return [{ kind, detail: suspicion.detail, since: suspicion.since }];
  }
}

import { lastValidConfig } from '../../config/home-config';
import type { HealthProblem, ProblemKind } from '../../domain/health';
import { formatDuration, iso, localTime } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { BUILD, missingBuildPath } from '../../system/build';
import { megabytesOf } from '../../system/processes/memory';
import { databaseLoss } from '../server/database';
import type { EmbeddedServer } from '../server/embedded-server';
import { waitWhileAwake } from './awake';
import { OverdueTimers } from './overdue';
import { createWorkerPing, Probe, pingServer, runsHere } from './probes';

const ROUND_MS = 1000;
/** Several workflows are queried before the worker counts as unresponsive. */
const QUERIES_PER_TIMEOUT = 4;

interface SuspectedProblem {
  kind: ProblemKind;
  since: string;
  /** How long it has lasted, counting only time in which the daemon could run. */
  ms: number;
  /** Set once it has lasted longer than its limit. */
  detail?: string;
}

/** Checks for problems in rounds. A missing answer or a late timer counts only after it lasts for many rounds. */
export class HealthChecker {
  private readonly serverProbe: Probe;
  private readonly workerProbe: Probe;
  private readonly timers: OverdueTimers;
  private suspected?: SuspectedProblem;
  /** Whether the worker has updated the view since the last round, which proves that it and the server are alive. */
  private sawProgress = false;

  constructor(
    engine: Engine,
    private readonly server?: EmbeddedServer,
  ) {
    const askWorker = createWorkerPing(engine);
    const timeoutMs = (): number => lastValidConfig().health.answer_within;
    this.serverProbe = new Probe(() => pingServer(engine, timeoutMs()));
    this.workerProbe = new Probe(() => askWorker(Math.max(timeoutMs() / QUERIES_PER_TIMEOUT, ROUND_MS)));
    this.timers = new OverdueTimers(engine);
    engine.view.on('*', ({ kind, id }) => {
      const entry = kind === 'pool' ? undefined : engine.view.entry(kind, id);
      // The daemon writes the first record itself, so it proves nothing about the worker.
      this.sawProgress ||= entry !== undefined && entry.seq > 1 && runsHere(engine, entry);
    });
  }

  /** Whether the next round should follow at once, to confirm or clear a suspected problem. */
  get undecided(): boolean {
    return this.suspected !== undefined && !this.suspected.detail;
  }

  /** Clears the suspected problem, after a restart or when its cause is known. */
  clearSuspected(): void {
    this.suspected = undefined;
  }

  /** The problems that can be detected at once, without probing. */
  immediateProblems(): HealthProblem[] {
    const { server_memory_mb, daemon_memory_mb } = lastValidConfig().health;
    const over = (name: string, pid: number, ceiling: number): string | false => {
      const used = megabytesOf(pid);
      return used > ceiling && `the ${name} has grown to ${used} MB, over its ceiling of ${ceiling} MB`;
    };
    const missing = missingBuildPath(BUILD);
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

  /** Checks the server, the worker, then timers. Reports only the first failure, as each depends on those before. */
  async round(): Promise<HealthProblem[]> {
    const { answer_within, timer_within } = lastValidConfig().health;
    const silent = (who: string) => (since: string) => `${who} has not answered since ${localTime(since)}`;
    const isAlive = async (probe: Probe): Promise<boolean> =>
      this.sawProgress || (await probe.answersWithin(ROUND_MS)) || this.sawProgress;
    try {
      if (!(await isAlive(this.serverProbe)))
        return this.suspect('server_silent', answer_within, silent('the Temporal server'));
      if (!(await isAlive(this.workerProbe)))
        return this.suspect('worker_silent', answer_within, silent("the daemon's worker"));
    } finally {
      this.sawProgress = false;
    }
    const overdue = await this.timers.find();
    const lastRound = this.suspected?.kind === 'timer_overdue' && this.suspected.ms + ROUND_MS >= timer_within;
    if (!overdue || (lastRound && !(await this.timers.confirm(overdue)))) {
      this.clearSuspected();
      return [];
    }
    if (!lastRound) await waitWhileAwake(ROUND_MS, () => false);
    const late = formatDuration(Date.now() - overdue.due);
    return this.suspect('timer_overdue', timer_within, () => `a timer of ${overdue.workflowId} is ${late} overdue`);
  }

  private suspect(kind: ProblemKind, limit: number, describe: (since: string) => string): HealthProblem[] {
    if (this.suspected?.kind !== kind) this.suspected = { kind, since: iso(Date.now() - ROUND_MS), ms: 0 };
    const { suspected } = this;
    suspected.ms += ROUND_MS;
    if (suspected.ms < limit) return [];
    suspected.detail = describe(suspected.since);
    return [{ kind, detail: suspected.detail, since: suspected.since }];
  }
}

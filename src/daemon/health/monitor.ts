import { setTimeout as sleep } from 'node:timers/promises';
import { lastValidConfig } from '../../config/home-config';
import {
  describeProblem,
  describeRestart,
  type Health,
  type HealthProblem,
  nextRestart,
  PROBLEMS,
  type Restart,
  type RestartTarget,
} from '../../domain/health';
import { iso, SECOND } from '../../domain/time';
import type { Engine } from '../../engine/engine';
import { ofLastDay, readRestarts, saveRestarts } from '../../home/restart-log';
import { diskIsFull } from '../../system/files';
import { log } from '../../system/log';
import { inHome } from '../../system/paths';
import type { EmbeddedServer } from '../server/embedded-server';
import { HealthChecker } from './checker';
import { Probe, pingServer } from './probes';

const CHECK_NOW_MS = 4 * SECOND;
/** Shorter than the time that a command waits for the daemon. */
const CHECK_NOW_DEADLINE_MS = 8 * SECOND;

/** Monitors layby itself: restarts the server or daemon if it owns them, and notifies a person. */
export class HealthMonitor {
  private readonly checker: HealthChecker;
  private problems: HealthProblem[] = [];
  private restarts = readRestarts();

  constructor(
    private readonly engine: Engine,
    private readonly server: EmbeddedServer | undefined,
    /** Absent for a daemon in the foreground, which belongs to whoever started it. */
    private readonly restartDaemon: (() => Promise<unknown>) | undefined,
  ) {
    this.checker = new HealthChecker(engine, server);
    void this.watch();
  }

  /** As of the last round. */
  report(problems: HealthProblem[] = this.problems): Health {
    return { ok: problems.length === 0, problems, restarts: ofLastDay(this.restarts) };
  }

  /** `report` after a fresh check that restarts nothing. `answers` is false if the server is not responding now. */
  async checkNow(): Promise<Health & { answers: boolean }> {
    const probe = new Probe(() => pingServer(this.engine, CHECK_NOW_DEADLINE_MS));
    const answers = await probe.answersWithin(CHECK_NOW_MS, Date.now() + CHECK_NOW_DEADLINE_MS);
    const fresh = this.checker
      .immediateProblems()
      .filter(({ kind }) => !this.problems.some((known) => known.kind === kind));
    return { ...this.report([...this.problems, ...fresh]), answers };
  }

  private async watch(): Promise<void> {
    for (;;) {
      await sleep(this.checker.undecided ? 0 : lastValidConfig().health.check_every);
      if (this.engine.stopping.aborted) return;
      await this.check().catch((error) => {
        this.checker.clearSuspected();
        log('the health check failed', error);
      });
    }
  }

  private async check(): Promise<void> {
    // Skip the check while the server is restarting, or on a full disk, where no server can write or start.
    const shouldSkip = (): boolean => this.server !== undefined && (this.server.isDown || diskIsFull(inHome()));
    const persistent = shouldSkip() ? [] : await this.checker.round();
    if (this.engine.stopping.aborted) return;
    if (shouldSkip()) return this.checker.clearSuspected();

    const found = [...persistent, ...this.checker.immediateProblems()];
    const before = this.problems;
    const known = ({ kind }: HealthProblem): HealthProblem | undefined => before.find((each) => each.kind === kind);
    for (const { kind } of before) if (!found.some((each) => each.kind === kind)) log(`well again after ${kind}`);
    const { health } = lastValidConfig();
    const problems: HealthProblem[] = [];
    for (const each of found) {
      const problem = { ...each, since: known(each)?.since ?? each.since };
      const target = this.restartTargetFor(problem, found);
      const { at, inVain } = nextRestart(this.restarts.at(-1), Date.parse(problem.since), health);
      if (target && at <= Date.now()) return this.restart(target, problem, inVain);
      if (target) problem.restart_at = iso(at);
      problems.push(problem);
      if (known(problem)) continue;
      log(`unwell: ${describeProblem(problem)}`);
      // Notify of the first restart and of its failure to help, but not of later restarts.
      if (!target || inVain === 1) this.notify(problem, 'layby is unwell', describeProblem(problem));
    }
    this.problems = problems;
  }

  /** What to restart for a problem, if that is layby's own and could be started again. */
  private restartTargetFor({ kind }: HealthProblem, all: HealthProblem[]): RestartTarget | undefined {
    const target = PROBLEMS[kind].cure;
    const has = (other: HealthProblem['kind']): boolean => all.some((each) => each.kind === other);
    if (has('database_gone')) return undefined;
    return (target === 'server' ? this.server : this.restartDaemon && !has('installation_gone')) ? target : undefined;
  }

  private async restart(
    restarted: RestartTarget,
    { kind, detail }: HealthProblem,
    failedRestarts: number,
  ): Promise<void> {
    const restart: Restart = { kind, detail, restarted, at: iso(), in_vain: failedRestarts };
    const restarts = [...ofLastDay(this.restarts), restart];
    // Save first, and do not restart if that fails: a daemon that forgot its restarts could restart forever.
    saveRestarts(restarts);
    this.restarts = restarts;
    this.problems = [];
    this.checker.clearSuspected();
    log(`unwell: ${describeRestart(restart)}`);
    if (failedRestarts === 0) this.notify(restart, `layby restarted its ${restarted}`, `${detail}\nAll work goes on.`);
    // The daemon cannot tell a server that dispatches no tasks from a worker that takes none, so kill the server too.
    if (restarted === 'server' || kind === 'worker_silent') this.server?.kill();
    if (restarted === 'daemon') await this.restartDaemon?.();
  }

  private notify({ kind }: Pick<HealthProblem, 'kind'>, title: string, text: string): void {
    const { engine } = this;
    const message = text.charAt(0).toUpperCase() + text.slice(1);
    engine.sendNotice?.(`health/${kind}`, {
      type: 'unwell',
      title,
      message,
      next: 'layby doctor',
      at: iso(),
      host: engine.host,
    });
  }
}

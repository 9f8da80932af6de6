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
import { askServer, Probe } from './probes';

const CHECK_NOW_MS = 4 * SECOND;
/** Within the time for which a command waits for the daemon. */
const CHECK_NOW_LATEST_MS = 8 * SECOND;

/** Watches over layby itself: restarts what it owns, and tells a person. */
export class HealthMonitor {
  private readonly examiner: HealthChecker;
  private problems: HealthProblem[] = [];
  private restarts = readRestarts();

  constructor(
    private readonly engine: Engine,
    private readonly server: EmbeddedServer | undefined,
    /** Absent for a daemon in the foreground, which belongs to whoever started it. */
    private readonly restartDaemon: (() => Promise<unknown>) | undefined,
  ) {
    this.examiner = new HealthChecker(engine, server);
    void this.watch();
  }

  /** As of the last round. */
  report(problems: HealthProblem[] = this.problems): Health {
    return { ok: problems.length === 0, problems, restarts: ofLastDay(this.restarts) };
  }

  /** `report`, with a fresh look that restarts nothing. `answers` is false for a server that is silent just now. */
  async checkNow(): Promise<Health & { answers: boolean }> {
    const probe = new Probe(() => askServer(this.engine, CHECK_NOW_LATEST_MS));
    const answers = await probe.answersWithin(CHECK_NOW_MS, Date.now() + CHECK_NOW_LATEST_MS);
    const fresh = this.examiner.atAGlance().filter(({ kind }) => !this.problems.some((known) => known.kind === kind));
    return { ...this.report([...this.problems, ...fresh]), answers };
  }

  private async watch(): Promise<void> {
    for (;;) {
      await sleep(this.examiner.undecided ? 0 : lastValidConfig().health.check_every);
      if (this.engine.stopping.aborted) return;
      await this.look().catch((error) => {
        this.examiner.forget();
        log('the health check failed', error);
      });
    }
  }

  private async look(): Promise<void> {
    // A server that is being started again is seen to. On a full disk none can write, and no new one could start.
    const excused = (): boolean => this.server !== undefined && (this.server.isDown || diskIsFull(inHome()));
    const lasting = excused() ? [] : await this.examiner.round();
    if (this.engine.stopping.aborted) return;
    if (excused()) return this.examiner.forget();

    const found = [...lasting, ...this.examiner.atAGlance()];
    const before = this.problems;
    const known = ({ kind }: HealthProblem): HealthProblem | undefined => before.find((each) => each.kind === kind);
    for (const { kind } of before) if (!found.some((each) => each.kind === kind)) log(`well again after ${kind}`);
    const { health } = lastValidConfig();
    const problems: HealthProblem[] = [];
    for (const each of found) {
      const problem = { ...each, since: known(each)?.since ?? each.since };
      const part = this.cureFor(problem, found);
      const { at, inVain } = nextRestart(this.restarts.at(-1), Date.parse(problem.since), health);
      if (part && at <= Date.now()) return this.restart(part, problem, inVain);
      if (part) problem.restart_at = iso(at);
      problems.push(problem);
      if (known(problem)) continue;
      log(`unwell: ${describeProblem(problem)}`);
      // A person hears of the first restart and that it did not help, and not of each one after that.
      if (!part || inVain === 1) this.tell(problem, 'layby is unwell', describeProblem(problem));
    }
    this.problems = problems;
  }

  /** What to restart for a problem, if that is layby's own and could be started again. */
  private cureFor({ kind }: HealthProblem, all: HealthProblem[]): RestartTarget | undefined {
    const part = PROBLEMS[kind].cure;
    const has = (other: HealthProblem['kind']): boolean => all.some((each) => each.kind === other);
    if (has('database_gone')) return undefined;
    return (part === 'server' ? this.server : this.restartDaemon && !has('installation_gone')) ? part : undefined;
  }

  private async restart(restarted: RestartTarget, { kind, detail }: HealthProblem, inVain: number): Promise<void> {
    const restart: Restart = { kind, detail, restarted, at: iso(), in_vain: inVain };
    const restarts = [...ofLastDay(this.restarts), restart];
    // First, and a failure stops the restart: a daemon that forgot it could restart without end.
    saveRestarts(restarts);
    this.restarts = restarts;
    this.problems = [];
    this.examiner.forget();
    log(`unwell: ${describeRestart(restart)}`);
    if (inVain === 0) this.tell(restart, `layby restarted its ${restarted}`, `${detail}\nAll work goes on.`);
    // From here, a server that hands out no work looks the same as a worker that takes none.
    if (restarted === 'server' || kind === 'worker_silent') this.server?.kill();
    if (restarted === 'daemon') await this.restartDaemon?.();
  }

  private tell({ kind }: Pick<HealthProblem, 'kind'>, title: string, text: string): void {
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

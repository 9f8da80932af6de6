// Applies the rule to an agent while it runs: takes its readings, counts its tokens, and stops it when it must.

import { join } from 'node:path';
import type { Gauge, Runtime, RunUse } from '../../../adapters/agents/runtime';
import type { RunReport, Tokens } from '../../../domain/agent/agent';
import type { Env } from '../../../domain/process';
import { tokensOfRun } from '../../../domain/quota/budget';
import { waitingFor } from '../../../domain/quota/held-task';
import { HOLD_CAUSES, type Hold, holdOn, type Situation } from '../../../domain/quota/hold';
import { withReadings } from '../../../domain/quota/meter';
import type { Task, Waiting } from '../../../domain/task/task';
import { iso, SECOND } from '../../../domain/time';
import { runDir } from '../../../home/task-files';
import { readOrDiscard, writeUnsynced } from '../../../system/files';
import { log } from '../../../system/log';
import type { Engine } from '../../engine';
import { dependsOnMeter, refreshMeterFor, storeReadings } from '../../quota/readings';
import { situationOf } from '../../quota/situation';
import { noteLiveRun } from '../../quota/spend';
import { readTerms, type StartedTerms } from '../../quota/terms-file';
import type { AgentProgress } from './agent-progress';
import { stopGently } from './gentle-stop';

/** How old a reading may get before a CLI that gives none of its own is asked. */
const ASK_AFTER_MS = 10 * SECOND;

export interface MeteredRun {
  task: string;
  run: string;
  runtime: Runtime;
  /** The environment that the CLI has. */
  env: Env;
  progress: AgentProgress;
  /** What the resumed conversation had reported before this run. */
  before?: Tokens;
}

export class RunMeter {
  private readonly dir: string;
  private readonly terms?: StartedTerms;
  private readonly gauge: Gauge;
  private hold?: Hold;
  private stopping?: Promise<void>;
  private storing?: Promise<void>;

  constructor(
    private readonly engine: Engine,
    private readonly run: MeteredRun,
  ) {
    this.dir = runDir(run.task, run.run);
    this.terms = readTerms(this.dir);
    this.gauge = run.runtime.gauge?.(this.dir, run.env) ?? (async () => ({ readings: [] }));
  }

  get allowance(): number | undefined {
    return this.terms?.allowance;
  }

  /** Call a few times a second. */
  async tick(): Promise<void> {
    const { terms } = this;
    const use = await this.gauge();
    noteLiveRun(this.run.task, {
      run: this.run.run,
      tokens: tokensOfRun(use, this.run.before),
      allowance: terms?.allowance,
    });
    const task = this.engine.view.get('task', this.run.task);
    if (!terms || !task) return;
    const situation = this.situation(task, terms, use);
    // Not awaited: the rule must hold while Temporal is slow or away.
    this.storing ??= this.store(task, terms, use, situation).finally(() => {
      this.storing = undefined;
    });
    this.hold = holdOn({ ...situation, waived: terms.waived }, Date.now());
    if (this.hold) this.stopping ??= this.stop();
  }

  /** Call when the watch ends, however it does. */
  async close(): Promise<void> {
    this.hold = undefined;
    await this.stopping;
  }

  /** The report with the tokens of a run that was cut short, and with why it was. */
  async complete(given: RunReport): Promise<RunReport> {
    const { terms, engine } = this;
    const use = await this.gauge(true);
    const report = { ...given, tokens: fuller(given.tokens, use.tokens) };
    noteLiveRun(this.run.task, { run: this.run.run, tokens: tokensOfRun(report, this.run.before) });
    const task = engine.view.get('task', this.run.task);
    if (!terms || !task) return report;
    await storeReadings(engine, terms.candidate, use.readings);
    const waived = HOLD_CAUSES.filter((cause) => cause !== 'pause_at');
    const past = holdOn({ ...this.situation(task, terms, use), waived }, Date.now());
    const reserve = past && { until: iso(past.until), window: past.window ?? null, reason: past.detail };
    const held = readOrDiscard<Waiting>(this.heldMark);
    const wasStopped = held && (report.stop === 'interrupted' || report.stop === 'failed');
    const stop = wasStopped ? ({ stop: 'held', until: held.until, reason: held.detail ?? '' } as const) : {};
    return { ...report, ...stop, reserve, windowUse: undefined };
  }

  private get heldMark(): string {
    return join(this.dir, 'held');
  }

  private situation(task: Task, { candidate }: StartedTerms, { readings }: RunUse): Situation {
    const situation = situationOf(this.engine, task, candidate);
    return { ...situation, running: true, readings: withReadings(situation.readings, readings) };
  }

  private async store(task: Task, { candidate }: StartedTerms, use: RunUse, situation: Situation): Promise<void> {
    try {
      await storeReadings(this.engine, candidate, use.readings);
      if (use.readings.length === 0 && dependsOnMeter(situation))
        await refreshMeterFor(this.engine, task, candidate, ASK_AFTER_MS);
    } catch (error) {
      log(`could not store the readings of ${task.id}`, error);
    }
  }

  private stop(): Promise<void> {
    return stopGently({
      dir: this.dir,
      gauge: this.gauge,
      progress: this.run.runtime.progress && this.run.progress,
      urgency: () => this.hold && (this.hold.cause === 'pause' ? 'now' : 'between_commands'),
      beforeStopping: () => writeUnsynced(this.heldMark, JSON.stringify(waitingFor(this.hold as Hold))),
    })
      .catch((error) => log(`could not stop ${this.dir}`, error))
      .finally(() => {
        this.stopping = undefined;
      });
  }
}

/** A final report leaves out a turn that was cut short, and the events leave out the end of each reply. */
function fuller(reported?: Tokens, counted?: Tokens): Tokens | undefined {
  if (!reported || !counted) return reported ?? counted;
  const most = (key: keyof Tokens): number => Math.max(reported[key], counted[key]);
  return { input_tokens: most('input_tokens'), output_tokens: most('output_tokens'), cost_usd: reported.cost_usd };
}

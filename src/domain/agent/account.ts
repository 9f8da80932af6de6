// The gate of one agent login: who may start a run while its usage cap is, or may still be, in force.

import { type Backoff, backoff } from '../backoff';
import type { Candidate, RunTerms } from '../quota/held-task';
import type { Reading, Series } from '../quota/meter';
import { extendSeries, inForce, withReadings } from '../quota/meter';
import { setFields } from '../set-fields';
import type { Waiting } from '../task/task';
import { iso } from '../time';
import type { WindowUsage } from './agent';

export interface Cap {
  until: string;
  window: string | null;
  reason: string;
  since: string;
  /** The host whose run hit the cap first. */
  host?: string;
}

/** An account's record. */
export interface Account {
  name: string;
  /** `probing`: the reset has passed, and no run has yet shown that the cap is gone. */
  state: 'open' | 'capped' | 'probing';
  cap: Cap | null;
  /** Incremented at each cap, so that an older run's success cannot lift a newer cap. */
  generation: number;
  waiting: number;
  /** The fullest window, as last read. */
  usage: WindowUsage | null;
  /** The latest reading of each window, and earlier ones. A record of an earlier layby lacks both. */
  windows?: Reading[];
  series?: Series;
}

export interface Gate {
  name: string;
  cap: Cap | null;
  generation: number;
  /** Caps in a row whose reset had already passed. */
  strikes: number;
  /** Ids of the tasks that could probe, longest waiting first. */
  waiters: string[];
  probe: { task: string; expires: number; started: boolean } | null;
  probeMs: number;
  usage: WindowUsage | null;
  windows?: Reading[];
  series?: Series;
}

export interface GateLimits extends Backoff {
  unknown_reset: number;
  probe: number;
}

export type GateCommand =
  /** `starting`: the task has its slot, and launches if admitted. */
  | { do: 'admit'; task: string; starting: boolean }
  | { do: 'withdraw'; task: string }
  | {
      do: 'close';
      generation: number;
      host?: string;
      until: string | null;
      window: string | null;
      reason: string;
      limits: GateLimits;
    }
  /** Without a generation, an operator's `account clear`. */
  | { do: 'lift'; generation?: number }
  | { do: 'measure'; usage: WindowUsage }
  | { do: 'read'; windows: Reading[] };

export const openGate = (name: string): Gate => ({
  name,
  cap: null,
  generation: 0,
  strikes: 0,
  waiters: [],
  probe: null,
  probeMs: 0,
  usage: null,
});

const resetOf = (gate: Gate): number => (gate.cap ? Date.parse(gate.cap.until) : 0);

export function accountOf(gate: Gate, now: number): Account {
  const { name, cap, generation, usage, windows = [], series = {} } = gate;
  const state = !cap ? 'open' : now < resetOf(gate) ? 'capped' : 'probing';
  return { name, state, cap, generation, usage, windows, series, waiting: gate.waiters.length };
}

export const admits = (gate: Gate, task: string): boolean => !gate.cap || gate.probe?.task === task;

/** When the gate next changes without a command. */
export function nextChange(gate: Gate, now: number): number | undefined {
  return gate.cap && now < resetOf(gate) ? resetOf(gate) : gate.probe?.expires;
}

/** Applies a command, if any, and expires the probe. Returns the task newly chosen to probe, if any. */
export function advanceGate(gate: Gate, command: GateCommand | undefined, now: number): string | undefined {
  if (gate.probe && gate.probe.expires <= now) gate.probe = null;
  if (command) applyCommand(gate, command, now);
  if (!gate.cap || now < resetOf(gate) || gate.probe) return undefined;
  const task = gate.waiters.shift();
  if (task !== undefined) gate.probe = { task, expires: now + gate.probeMs, started: false };
  return task;
}

function applyCommand(gate: Gate, command: GateCommand, now: number): void {
  const removeWaiter = (task: string): void => {
    gate.waiters = gate.waiters.filter((waiter) => waiter !== task);
  };
  switch (command.do) {
    case 'admit': {
      const { task, starting } = command;
      if (!gate.cap) return;
      // A task that has its slot takes the probe over from one that is still in line for a slot.
      const free = !gate.probe || gate.probe.task === task || (starting && !gate.probe.started);
      if (now >= resetOf(gate) && free) {
        removeWaiter(task);
        gate.probe = { task, expires: now + gate.probeMs, started: starting };
      } else if (!gate.waiters.includes(task)) gate.waiters.push(task);
      return;
    }
    case 'withdraw':
      removeWaiter(command.task);
      if (gate.probe?.task === command.task) gate.probe = null;
      return;
    case 'close':
      close(gate, command, now);
      return;
    case 'lift':
      if (command.generation !== undefined && command.generation !== gate.generation) return;
      setFields(gate, { cap: null, probe: null, strikes: 0, waiters: [] });
      // The operator knows better than the readings, say after an upgrade.
      if (command.generation === undefined && gate.windows) setFields(gate, { windows: [], usage: null });
      return;
    case 'read': {
      const windows = withReadings(gate.windows ?? [], command.windows);
      const [fullest] = inForce(windows, now).sort((a, b) => b.percent - a.percent);
      const usage = fullest ? { percent: fullest.percent, until: fullest.until, window: fullest.window } : null;
      setFields(gate, { windows, usage, series: extendSeries(gate.series ?? {}, windows) });
      return;
    }
    case 'measure':
      gate.usage = command.usage;
  }
}

function close(gate: Gate, command: Extract<GateCommand, { do: 'close' }>, now: number): void {
  const { window, reason, limits } = command;
  const reportedReset = command.until === null ? undefined : Date.parse(command.until);
  const future = reportedReset !== undefined && reportedReset > now;
  // Ignore a run from before the latest cap, unless it reports a later reset.
  if (command.generation < gate.generation && !(future && reportedReset > resetOf(gate))) return;
  gate.strikes = reportedReset === undefined || future ? 0 : gate.strikes + 1;
  const until = future
    ? reportedReset
    : now + (reportedReset === undefined ? limits.unknown_reset : backoff(limits, gate.strikes));
  gate.cap = {
    until: iso(until),
    window,
    reason,
    since: gate.cap?.since ?? iso(now),
    host: gate.cap?.host ?? command.host,
  };
  gate.generation++;
  gate.probe = null;
  gate.probeMs = limits.probe;
}

export interface GateAnswer {
  account: Account;
  admitted: boolean;
}

export interface AdmissionRequest {
  task: string;
  /** The acceptable accounts, in order of preference. */
  accounts: string[];
  /** For each of them, the gate of the model that would run. Absent in a request of the first release. */
  modelGates?: string[];
  starting: boolean;
  /** When a person resumed the task. A cap that came later still applies. */
  resumedAt?: number;
  /** The resume was `task resume`, which also passes the schedule. */
  isForNow?: boolean;
  sawWait?: boolean;
  /** For each account, the profile that would run. Absent in a request of an earlier layby. */
  candidates?: Candidate[];
}

interface GatesAsked {
  /** For each profile that is not held back, up to the one admitted, the gate that decided: its account's or model's. */
  asked?: string[];
}

interface Admitting extends GatesAsked {
  admitted: true;
  /** The gate that admits, and its cap generation. */
  account: string;
  generation: number;
  /** The gate is marked capped, and this run's first reply lifts the cap. */
  isProbe: boolean;
  /** The profile that is admitted, and on what terms. */
  terms?: RunTerms;
  /** The cap generation of each gate that the run may close. */
  generations?: Record<string, number>;
}

export interface Refusing extends GatesAsked {
  admitted: false;
  /** Set if the first profile to be free is not waiting for a gate. With `question`, a person is needed. */
  held?: { waiting: Waiting; question?: string };
  candidates?: Candidate[];
  /** The cap that ends first, if any, and each closed gate's cap generation. */
  cap?: Cap;
  generations: Record<string, number>;
}

export type Admission = Admitting | Refusing;

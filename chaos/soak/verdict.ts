// What the samples say. A busy machine must not change it, so it goes by CPU time and ratios, and never by latency.
import { PROCESSES, type ProcessName, type Sample } from './samples';
import { QUIET } from './schedule';

const MAX_IDLE_CPU_PERCENT = 5;
const MAX_MEGABYTES = 1000;
const MAX_MEMORY_RATIO = 1.5;
const MAX_NEW_DESCRIPTORS = 15;
const MAX_UNANSWERED = 4;
/** With fewer, the start of the run is all warm-up. */
const FEWEST_FOR_A_TREND = 6;

/** The first of `count` samples in a row that pass the test. */
const streak = (samples: Sample[], count: number, test: (sample: Sample) => boolean): Sample | undefined =>
  samples.find((_, start) => start + count <= samples.length && samples.slice(start, start + count).every(test));

const when = ({ minute }: Sample): string => `minute ${minute.toFixed(1)}`;

function alarmsOf(samples: Sample[], name: ProcessName): string[] {
  const gone = samples.find((sample) => !sample[name]);
  const huge = samples.find((sample) => (sample[name]?.megabytes ?? 0) > MAX_MEGABYTES);
  // One sample alone may hold a garbage collection or the janitor's round.
  const busy = streak(samples, 2, (sample) => sample.idle && (sample[name]?.cpuPercent ?? 0) > MAX_IDLE_CPU_PERCENT);
  return [
    gone && `the ${name} ended or was restarted by ${when(gone)}`,
    huge && `the ${name}'s memory passed ${MAX_MEGABYTES} MB by ${when(huge)}`,
    busy && `the ${name} used over ${MAX_IDLE_CPU_PERCENT}% of a core while idle, from ${when(busy)}`,
  ].flatMap((problem) => problem ?? []);
}

/** What no later sample can make good, so that the run may as well stop. */
export function alarms(samples: Sample[]): string[] {
  const silent = streak(
    samples,
    MAX_UNANSWERED,
    ({ idle, readMs, writeMs }) => idle && (readMs === undefined || writeMs === undefined),
  );
  return [
    ...PROCESSES.flatMap((name) => alarmsOf(samples, name)),
    ...(silent ? [`layby did not answer ${MAX_UNANSWERED} idle samples in a row, from ${when(silent)}`] : []),
  ];
}

/** Holds the lowest of the last quarter against the highest of the first third, so that a peak is not growth. */
function growthOf(samples: Sample[], name: ProcessName): string[] {
  const usages = samples.flatMap((sample) => sample[name] ?? []);
  if (usages.length < FEWEST_FOR_A_TREND) return [];
  const ends = (what: 'megabytes' | 'descriptors'): [early: number, late: number] => {
    const values = usages.map((usage) => Math.round(usage[what]));
    return [
      Math.max(...values.slice(0, Math.ceil(values.length / 3))),
      Math.min(...values.slice(-Math.ceil(values.length / 4))),
    ];
  };
  const [[earlyMb, lateMb], [earlyOpen, lateOpen]] = [ends('megabytes'), ends('descriptors')];
  return [
    lateMb > earlyMb * MAX_MEMORY_RATIO && `the ${name}'s memory grew from ${earlyMb} to ${lateMb} MB`,
    lateOpen > earlyOpen + MAX_NEW_DESCRIPTORS && `the ${name}'s descriptors grew from ${earlyOpen} to ${lateOpen}`,
  ].flatMap((problem) => problem || []);
}

/** A run that was busy all through the quiet spell has not looked where it should. */
function missedQuiet(samples: Sample[]): string[] {
  const { fromMinute, toMinute } = QUIET;
  const reached = samples.some(({ minute }) => minute >= toMinute);
  const seen = samples.some(({ minute, idle }) => idle && minute > fromMinute && minute < toMinute + 1);
  return reached && !seen
    ? [`work did not finish in time for the idle spell of minutes ${fromMinute} to ${toMinute}`]
    : [];
}

/** Everything that is wrong with the samples of a run. */
export const verdict = (samples: Sample[]): string[] => [
  ...alarms(samples),
  ...PROCESSES.flatMap((name) => growthOf(samples, name)),
  ...missedQuiet(samples),
];

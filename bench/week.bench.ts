// A simulation: no daemon and no agent runs. It asks the rule that they use.
import { parseHoursRange } from '../src/domain/quota/hours';
import { DAY, HOUR } from '../src/domain/time';
import type { Report } from './measure';
import { atEveryReset, byRule, never, nightly, type Policy, simulateWeek } from './week/simulate';

/** Vendors do not publish how many five-hour windows a week holds, so several are tried. */
const WEEKLY_QUOTAS = [8, 14, 24];
/** The weekly window resets at a time of the account's own: each sixth hour of a week is tried. */
const STARTS = Array.from({ length: 28 }, (_, index) => Date.parse('2027-01-04T00:00Z') + (index * DAY) / 4);

/** The settings that docs/night.md advises: `pause_at` keeps two of the user's five days, or all for a heavy user. */
const layby = (userShare: number): Policy =>
  byRule({
    hours: ['18:00-09:00', 'sat,sun 00:00-24:00'].map(parseHoursRange),
    freshAt: 9 * HOUR,
    pauseAt: { seven_day: Math.floor(100 - 100 * (userShare > 0.5 ? userShare : userShare * 0.4)) },
    spare: 'resting',
  });

const BASELINES: Record<string, Policy> = {
  'resume at every reset': atEveryReset,
  'nights only, by cron: 22:00 to 07:00': nightly(9),
  'nights only, by cron: one window': nightly(5),
};

export default async function week(report: Report): Promise<void> {
  for (const quota of WEEKLY_QUOTAS) {
    const run = (name: string, policy: Policy, target?: number): { work: number; capped: number } => {
      const weeks = STARTS.map((start) => simulateWeek(policy, quota, start));
      const mean = (key: 'work' | 'cappedHours'): number =>
        weeks.reduce((sum, each) => sum + each[key], 0) / weeks.length;
      const [work, capped] = [mean('work'), mean('cappedHours')];
      const note = `work: ${work.toFixed(1)} windows`;
      report({ what: `simulated, ${quota} a week: ${name}`, value: capped, unit: 'h capped', target, note });
      return { work, capped };
    };
    const safe = Object.entries(BASELINES)
      .map(([name, policy]) => run(name, policy))
      .filter(({ capped }) => capped === 0);
    const { userWork } = simulateWeek(never, quota, STARTS[0] as number);
    const { work } = run('layby', layby(userWork / quota), 0);
    const bound = quota - userWork;
    const what = `simulated, ${quota} a week`;
    report({ what: `${what}: the most that the user leaves`, value: bound, unit: 'windows' });
    if (safe.length === 0) continue;
    const best = Math.max(...safe.map((each) => each.work));
    const note = `layby does ${(work / best).toFixed(2)} times its work; nothing could do over ${(bound / best).toFixed(2)}`;
    report({
      what: `${what}: best safe baseline's work over layby's`,
      value: best / work,
      unit: '',
      target: 0.5,
      note,
    });
  }
}

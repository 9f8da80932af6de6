// Runs the scenarios and adds to test/fixtures/histories the few histories that show something new. It removes none:
// a history that was ever released must go on replaying. A home of a new format is stored too.
// With a folder, it picks from an earlier recording there.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { loadTs } from './load-ts.mjs';

const FIXTURES = 'test/fixtures/histories';
const LONGEST = 600;
const KINDS = readFileSync('src/workflows/index.ts', 'utf8');
const [, , earlier] = process.argv;
const recorded = resolve(earlier ?? '.cache/histories');

if (!earlier) {
  rmSync(recorded, { recursive: true, force: true });
  for (const script of ['test', 'test:real']) {
    spawnSync('npm', ['run', script], { stdio: 'inherit', env: { ...process.env, LAYBY_TEST_RECORD: recorded } });
  }
}

/** The kinds of event in a history, with the names of its activities, signals and patches, and which step follows which. */
function traitsOf({ workflowId, history }) {
  const events = history.events.map((event) => {
    const details = event.markerRecordedEventAttributes?.details;
    const marker = (details?.data ?? details?.['patch-data'])?.payloads?.[0]?.data;
    const name =
      event.activityTaskScheduledEventAttributes?.activityType.name ??
      event.workflowExecutionSignaledEventAttributes?.signalName ??
      /"(?:activity_type|id)":"([^"]+)"/.exec(Buffer.from(marker ?? []).toString())?.[1];
    return `${workflowId.split('/')[0]} ${event.eventType} ${name}`;
  });
  const steps = events.filter((event) => !event.endsWith(' undefined'));
  return [...events, ...steps.slice(1).map((step, index) => `${steps[index]}, then ${step}`)];
}

const { readHistories } = await loadTs('test/support/histories.ts');
mkdirSync(FIXTURES, { recursive: true });
const covered = new Set(readHistories(FIXTURES).flatMap(traitsOf));
const candidates = readHistories(recorded)
  // Others, such as a fleet's relay, have no worker, so nothing ever replays them.
  .filter(({ workflowId }) => KINDS.includes(`export const ${workflowId.split('/')[0]} `))
  .filter(({ history }) => history.events.length <= LONGEST)
  .map((saved) => ({ file: saved.file, traits: [...new Set(traitsOf(saved))] }));
const news = ({ traits }) => traits.filter((trait) => !covered.has(trait)).length;

for (;;) {
  const [best] = candidates.sort((a, b) => news(b) - news(a));
  if (!best || news(best) === 0) break;
  for (const trait of best.traits) covered.add(trait);
  copyFileSync(join(recorded, best.file), join(FIXTURES, best.file));
  console.log(`Added ${best.file}`);
}

const { HOME_FORMAT } = await loadTs('src/home/identity.ts');
if (!existsSync(`test/fixtures/homes/format-${HOME_FORMAT}.tgz`))
  await (await loadTs('test/support/stored-home.ts')).storeHome();

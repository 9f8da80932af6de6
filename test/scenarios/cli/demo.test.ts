import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { until, World } from '../../support/world';

const world = new World();
const scratch = join(world.dir, 'tmp');
mkdirSync(scratch);
afterAll(() => world.close());

const demo = () => world.spawn(['demo'], { cwd: world.dir, env: { TMPDIR: scratch } });

function expectNothingLeft() {
  expect(readdirSync(scratch)).toEqual([]);
  expect(readdirSync(world.home)).toEqual(['config.yaml']);
  // The server's command line names its database.
  expect(execFileSync('ps', ['-axww', '-o', 'command='], { encoding: 'utf8' })).not.toContain(scratch);
}

test('the demo goes through a cap, a crash, a swap and two reviews, lands, and leaves nothing', async () => {
  const { code, stdout, stderr } = await demo().done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const story = [
    'scripts, not models',
    'scripted-a usage capped',
    'kill -9 \\d+ \\d+',
    'Parked',
    'Swapped',
    'check passed',
    'review: changes requested',
    'review: approved',
    'cleanly into main',
    '\\+ +\\.trim\\(\\)',
    'landed on main as',
    'layby task add "Fix the failing test"\\n$',
  ];
  expect(stdout).toMatch(new RegExp(story.join('.*'), 's'));
  expectNothingLeft();
});

test.each(['layby task add', 'kill -9'])('Ctrl-C at "%s" leaves nothing', async (moment) => {
  const { child, output, done } = demo();
  await until(() => output.stdout.includes(moment));
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  expectNothingLeft();
});

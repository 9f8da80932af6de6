import { parse } from 'yaml';
import { Morning } from '../support/morning';
import { onTerminal } from './support/terminal';

const world = new Morning();
afterAll(() => world.close());

test('on a terminal, review walks through the work, and lands what was chosen with one check', async () => {
  const repo = world.project();
  const [landed, revised, dropped, skipped, second] = await world.finished(
    repo,
    'seq 100 >long',
    ['touch b', 'touch better'],
    'touch c',
    'touch d',
    'touch e',
  );
  const terminal = onTerminal(world, ['review', '--all'], { GIT_PAGER: 'sed s/^/paged:/' });
  const steps = [
    ['1 of 5', 'd'],
    ['paged:+100', 'what?'],
    ['[q]uit?', 'L'],
    ['2 of 5', 'r'],
    ['What should change?', 'Do better.'],
    ['3 of 5', 'drop'],
    ['4 of 5', 's'],
    ['5 of 5', 'l'],
  ];
  for (const [shown, typed] of steps) {
    await terminal.shows(shown);
    terminal.type(`${typed}\n`);
  }
  await terminal.shows(`${second} landed on main`);
  expect([await terminal.done, world.filesOf(repo), world.checks(repo).length]).toEqual([0, ['e', 'long'], 1]);
  await world.reaches(revised, 'done');
  expect(world.read(`${revised}.developer.prompt`)).toContain('Do better.');
  expect((await world.unlanded(repo)).map(({ id }) => id)).toEqual([revised, skipped]);
  expect([(await world.task(landed)).landed, (await world.task(dropped)).status]).toEqual([
    expect.anything(),
    'closed',
  ]);
});

test("the check of a batch may write only where all of its developers' checks may", async () => {
  const result = `echo '{"type":"result","result":"Done.","session_id":"one"}'`;
  const bin = world.script('fake-cursor', `touch "$LAYBY_TASK"; ${result}`);
  const config = parse(world.read('home/config.yaml'));
  const profiles = {
    wide: { runtime: 'cursor', bin, writable: ['~/both', '~/wide'] },
    narrow: { runtime: 'cursor', bin, writable: ['~/both/inner'] },
  };
  world.configure({ ...config, profiles: { ...config.profiles, ...profiles } });
  const probe = `for f in ~/x ~/wide/x ~/both/x ~/both/inner/x "$LAYBY_HOME/x"; do (: >>"$f") 2>/dev/null && echo "\${f#$HOME/}"; done`;
  const repo = world.project({}, { check: `{ ${probe}; } >"$WORLD/wrote"; true` });
  const ids = [
    await world.queue(repo, '', { flags: ['--developer', 'narrow'] }),
    await world.queue(repo, '', { flags: ['--developer', 'wide'] }),
    await world.queue(repo, 'touch unconfined'),
  ];
  for (const id of ids) await world.reaches(id, 'done');
  await world.ok(['land', ...ids]);
  expect(world.lines('wrote')).toEqual(['both/inner/x']);
});

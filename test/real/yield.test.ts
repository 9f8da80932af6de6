import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { liveWrapperOf } from '../../src/system/processes/detached';
import { lockOf } from '../support/waits';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
  real.world.configure({
    waits: { yield_after: '1s' },
    profiles: { claude: { runtime: 'claude' }, codex: { runtime: 'codex' } },
  });
});
afterAll(() => real.close());

const lastAsked = (cli) => JSON.stringify(real.asked[cli].at(-1).body);
const GREET = { shell: 'echo hello >greeting.txt' };

test.each(['claude', 'codex'])(
  '%s yields, asks the model nothing meanwhile, and goes on in its conversation',
  async (cli) => {
    const { world, script, asked } = real;
    script[cli].push(
      { shell: 'echo $((6 * 7))-before-the-wait; layby wait event:type=deployed' },
      { text: 'I wait.' },
      GREET,
    );
    const id = await real.add(cli, cli);
    await world.reaches(id, 'condition');
    expect(lastAsked(cli)).toContain('End your turn now');
    const requests = asked[cli].length;

    expect(liveWrapperOf(join(world.home, 'tasks', id, 'runs', '00001-developer'))).toBeUndefined();
    expect((await lockOf(world, 'agents')).holders).toEqual([]);
    await world.crash();
    await world.ok(['emit', 'something-else']);
    await world.ok(['wait', 'timer:duration=3s']);
    expect(asked[cli].length).toBe(requests);

    await world.ok(['emit', 'deployed', '--data', '{"url":"teal.example"}']);
    expect(await world.reaches(id, 'done')).toMatchObject({ round: 1 });
    expect(JSON.stringify(asked[cli][requests].body)).toMatch(/42-before-the-wait.*I wait\..*teal\.example/s);
    expect(real.starts(id)).toEqual([`${cli} developer`, `${cli} developer`, `${cli} reviewer`]);
  },
);

test.each(['claude', 'codex'])("%s's recorded run stays inside its sandbox, and is on record", async (cli) => {
  const { world, script } = real;
  const escaped = join(world.env.HOME, 'escaped');
  script[cli].push(
    { shell: `layby run --lock e2e -- sh -c 'echo $((6 * 7))-recorded; touch "${escaped}"; exit 3'` },
    { shell: 'layby run --detach -- true' },
    GREET,
  );
  const id = await real.add(cli, cli);
  await world.reaches(id, 'done');
  const runs = (await world.ok(['run', 'list'])).runs.filter(({ task }) => task === id);
  expect(runs).toMatchObject([{ state: 'failed', exit_code: 3 }]);
  expect(world.read(runs[0].log)).toContain('42-recorded');
  expect(existsSync(escaped)).toBe(false);
  expect(lastAsked(cli)).toContain('cannot be detached');
});

test("claude's place for a lock passes from its sandbox to the task, and back", async () => {
  const { world, script } = real;
  await world.ok(['lock', 'acquire', 'browser']);
  const locked = { shell: `layby lock run browser -- sh -c '${GREET.shell}'` };
  script.claude.push(locked, { text: 'I wait.' }, locked);
  const id = await real.add('claude', 'claude');
  await world.reaches(id, 'condition');
  await world.ok(['lock', 'release', 'browser']);
  const { branch } = await world.reaches(id, 'done');
  expect(world.git(world.repo, 'show', `${branch}:greeting.txt`)).toBe('hello');
});

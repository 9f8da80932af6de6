import { readdirSync, rmSync } from 'node:fs';
import { APPROVE, answer, capFor, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const add = (developer, reviewer = 'ok', cwd = world.repo) =>
  world.add('A task', ['--developer', developer, '--reviewer', reviewer], { cwd });
const runs = (id) => world.lines(`${id}.runs`);
const unless = (file, script) => `if [ ! -e "$WORLD/${file}" ]; then ${script}; exit; fi`;
let profiles: object;
const configure = (limits = {}) =>
  world.configure({
    profiles,
    pools: { agents: { capacity: 2 } },
    limits: { retries: 1, repairs: 1, backoff_first: '1', backoff_longest: '1', ...limits },
  });

beforeAll(() => {
  profiles = {
    dev: world.agent('dev', DEVELOP),
    ok: world.agent('ok', APPROVE),
    shared: world.agent(
      'shared',
      `${unless('reset', `echo run >>"$WORLD/capped-runs"; ${waitForFile('all-added')}; ${capFor(3600)}`)}\n${DEVELOP}`,
    ),
    probed: world.agent(
      'probed',
      `${unless('probe-time', `${waitForFile('probers-added')}; ${capFor(5)}`)}\necho run >>"$WORLD/probes"; ${waitForFile('probe-done')}; ${DEVELOP}`,
    ),
    first: world.agent('first', `${TRACE}; echo begun >begun.txt; ${capFor(3600)}`, { fallback: 'dev' }),
    month: world.agent('month', capFor(30 * 86_400)),
    flaky: world.agent(
      'flaky',
      `if [ "$(cat "$WORLD/$LAYBY_TASK.runs" | wc -l)" -lt 3 ]; then ${TRACE}; ${answer({ stop: 'outage' })}; exit; fi\n${DEVELOP}`,
    ),
    idle: world.agent('idle', TRACE),
    contrary: world.agent(
      'contrary',
      `${onFirstRun(answer({ verdict: 'approved', summary: '', findings: [{ blocking: true, text: 'Bad.' }] }))}\n${APPROVE}`,
    ),
    endless: world.agent('endless', 'sleep 300 & echo $! >>"$WORLD/children"; wait'),
    mute: world.agent('mute', `${onFirstRun('exec sleep 300')}\nsleep 3; ${DEVELOP}`),
    slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
    messy: world.agent(
      'messy',
      `${DEVELOP}; git checkout -q -b elsewhere-$LAYBY_TASK; touch "$(git rev-parse --git-dir)/index.lock"`,
    ),
    litterer: world.agent(
      'litterer',
      `ls >>"$WORLD/$LAYBY_TASK.saw"; touch litter; ${onFirstRun(answer({ verdict: 'changes_requested', summary: 'Again.' }))}\n${APPROVE}`,
    ),
    waverer: world.agent(
      'waverer',
      `${DEVELOP}; git add -A; git -c user.name=A -c user.email=a@example.invalid commit -qm Work
      echo doubt >>README.md; git add -A; git show HEAD:README.md >README.md`,
    ),
    leaver: world.agent(
      'leaver',
      `${DEVELOP}; (trap 'sleep 0.3; echo late >late.txt; exit' TERM; touch "$WORLD/left"; while :; do sleep 0.05; done) &
      ${waitForFile('left')}`,
    ),
    spender: world.agent('spender', `${TRACE}; ${capFor(3600)}`, { account: 'spent' }),
    adopter: world.agent('adopter', `${DEVELOP}; echo mine >>adopted.txt`),
    replacer: world.agent('replacer', 'rm -r made; echo mine >made'),
    unmoored: world.agent('unmoored', `${onFirstRun('echo precious >precious.txt; eval "$UNMOOR"')}\n${DEVELOP}`),
    vandal: world.agent('vandal', `${APPROVE}; echo spoilt >README.md`),
  };
  configure();
});
afterAll(() => world.close());

test('ten tasks on one account cost one capped run per slot, and a run that gets through frees them all', async () => {
  const ids = await Promise.all(Array.from({ length: 10 }, () => add('shared')));
  await until(() => world.lines('capped-runs').length === 2);
  world.write('all-added', '');
  for (const id of ids) await world.reaches(id, 'usage_cap');
  expect(world.lines('capped-runs')).toHaveLength(2);
  expect((await world.ok(['account', 'list'])).accounts.find(({ name }) => name === 'shared').state).toBe('capped');
  world.write('reset', '');
  await world.ok(['task', 'resume', ids[5]]);
  for (const id of ids) expect((await world.reaches(id, 'done')).round).toBe(1);
});

test('at the reset one run probes while the rest wait', async () => {
  const ids = [await add('probed'), await add('probed'), await add('probed')];
  world.write('probers-added', '');
  for (const id of ids) await world.reaches(id, 'usage_cap');
  world.write('probe-time', '');
  await until(() => world.read('probes'));
  await until(async () => {
    const tasks = await Promise.all(ids.map((id) => world.task(id)));
    return tasks.filter(({ waiting }) => waiting?.reason === 'usage_cap').length === 2;
  });
  expect(world.lines('probes')).toHaveLength(1);
  world.write('probe-done', '');
  for (const id of ids) await world.reaches(id, 'done');
});

test('a fallback carries on with a hand-over note; account clear lifts the mark', async () => {
  const task = await world.reaches(await add('first'), 'done');
  expect(Object.keys(task.usage.profiles).sort()).toEqual(['dev', 'first', 'ok']);
  expect(world.read(`${task.id}.developer.prompt`)).toMatch(/A task[\s\S]*Hand-over[\s\S]*begun\.txt/);
  expect((await world.ok(['account', 'clear', 'first'])).account.state).toBe('open');
  expect((await world.run(['account', 'clear', 'nobody'])).code).toBe(11);
});

test('a reset beyond the wait budget goes to a person, who may choose to wait', async () => {
  const id = await add('month');
  expect((await world.reaches(id, 'needs_human')).action).toMatchObject({
    type: 'policy_escalation',
    reason: expect.stringContaining('8d'),
  });
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'usage_cap');
});

test('outages back off and cost no retry', async () => {
  const task = await world.reaches(await add('flaky'), 'done');
  expect(runs(task.id)).toEqual([...Array(4).fill('developer 1'), 'reviewer 1']);
  expect(task.usage.ms.retrying).toBeGreaterThan(2000);
});

test.each([
  ['idle', 'ok', /changed nothing/],
  ['dev', 'idle', /no valid verdict/],
])('%s reviewed by %s is no success', async (developer, reviewer, reason) => {
  const { action } = await world.reaches(await add(developer, reviewer), 'needs_human');
  expect(action).toMatchObject({ type: 'attempts_exhausted', reason: expect.stringMatching(reason) });
});

test('an approval with a blocking finding is a request for changes', async () => {
  expect((await world.reaches(await add('dev', 'contrary'), 'done')).round).toBe(2);
});

test('a failed check goes back to the developer in the same round, on a budget of its own', async () => {
  const mends = world.makeRepo('mends', {
    'layby.yaml': { check: 'echo "needs two lines"; [ "$(cat work-* | wc -l)" -ge 2 ]' },
  });
  const task = await world.reaches(await add('dev', 'ok', mends), 'done');
  expect(runs(task.id)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  expect(world.read(`${task.id}.developer.prompt`)).toMatch(/The check failed[\s\S]*needs two lines/);
  expect((await world.ok(['task', 'logs', task.id])).lines).toEqual(
    expect.arrayContaining(['── check, round 1 ──', 'needs two lines', '(exit 1)']),
  );

  const hopeless = world.makeRepo('hopeless', { 'layby.yaml': { check: 'echo red; false' } });
  const { action } = await world.reaches(await add('dev', 'ok', hopeless), 'needs_human');
  expect(action).toMatchObject({ type: 'attempts_exhausted', reason: expect.stringMatching(/red$/) });
});

test('a failed setup asks, and runs again on resume and in a worktree made anew', async () => {
  const repo = world.makeRepo('setup', {
    'layby.yaml': { setup: 'echo setup >>"$WORLD/setups"; cat "$WORLD/needed"' },
  });
  const id = await add('slow', 'ok', repo);
  expect((await world.reaches(id, 'needs_human')).action.reason).toMatch(/`setup` exited with 1[\s\S]*needed/);
  world.write('needed', '');
  await world.ok(['task', 'resume', id]);
  const { worktree } = await world.task(id);
  await until(() => world.read(`${worktree}/work-${id}.txt`));
  rmSync(worktree, { recursive: true });
  world.write(`${id}.go`, '');
  await world.reaches(id, 'done');
  expect(world.lines('setups')).toHaveLength(3);
});

test('another branch, a stale lock, failing hooks and a reviewer that writes all do no harm', async () => {
  const repo = world.makeRepo('hooks');
  for (const hook of ['post-commit', 'post-checkout'])
    world.write(`hooks/.git/hooks/${hook}`, '#!/bin/sh\nexit 1\n', 0o755);
  const { id, branch, worktree } = await world.reaches(await add('messy', 'vandal', repo), 'done');
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`work-${id}.txt`);
  expect(world.git(worktree, 'status', '--porcelain', '--branch')).toBe(`## ${branch}`);
});

test("what setup and check leave behind is nobody's work, until the developer changes it", async () => {
  const repo = world.makeRepo('leftovers', {
    'layby.yaml': {
      setup: 'mkdir made; touch made/a "odd [name] " adopted.txt',
      check: 'date >>report.txt; date >>made/a; [ "$(cat work-* | wc -l)" -ge 2 ]',
    },
  });
  const [idle, busy] = [await add('idle', 'ok', repo), await add('adopter', 'ok', repo)];
  expect((await world.reaches(idle, 'needs_human')).action.reason).toContain('changed nothing');
  const { branch } = await world.reaches(busy, 'done');
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`adopted.txt\nwork-${busy}.txt`);
  expect((await world.ok(['prune', busy])).kept).toMatchObject([{ reason: expect.stringContaining('made/') }]);
});

test('a leftover beside a copied file is not committed, and a file that takes the place of one is', async () => {
  const repo = world.makeRepo('mixed', {
    'layby.yaml': { copy: ['certs/ca.key'], setup: 'cp certs/ca.key certs/server.key; mkdir made; touch made/a' },
  });
  world.write(`${repo}/certs/ca.key`, 'secret');
  const { branch, action } = await world.reaches(
    await add('replacer', 'ok', repo),
    (task) => task.action || task.finished_at,
  );
  expect(action).toBeNull();
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe('made');
});

test('a file with which a person mends setup is work, even if setup then changes it', async () => {
  const repo = world.makeRepo('mended', { 'layby.yaml': { setup: 'chmod +x bin/prepare && bin/prepare' } });
  const { id, worktree, branch } = await world.reaches(await add('dev', 'ok', repo), 'needs_human');
  world.write(`${worktree}/bin/prepare`, 'touch bin/made');
  await world.ok(['task', 'resume', id]);
  await world.reaches(id, 'done');
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`bin/prepare\nwork-${id}.txt`);
});

test('what a person writes after a script has ended, while the daemon is down, is work', async () => {
  const setup = `touch made.txt edited.txt; ${waitForFile('daemon-down')}`;
  const repo = world.makeRepo('late', { 'layby.yaml': { setup } });
  const { id, worktree, branch } = await world.reaches(await add('dev', 'ok', repo), (task) => task.running);
  await world.crash(['daemon']);
  world.write('daemon-down', '');
  await until(() => world.read(`${world.home}/tasks/${id}/runs/00001-setup/exit`));
  for (const name of ['by-hand.txt', 'edited.txt']) world.write(`${worktree}/${name}`, 'Written by hand.');
  await world.reaches(id, 'done');
  expect(world.git(repo, 'diff', '--name-only', 'main', branch)).toBe(`by-hand.txt\nedited.txt\nwork-${id}.txt`);
});

test.each(['rm .git', 'rm .git; git init -q', 'rm -r "$(git rev-parse --git-dir)"'])(
  'files in a folder that is no longer a worktree are set aside: %s',
  async (UNMOOR) => {
    const id = await world.add('A task', ['--developer', 'unmoored', '--reviewer', 'ok'], { env: { UNMOOR } });
    await world.reaches(id, 'done');
    const aside = readdirSync(`${world.home}/worktrees`).find((name) => name.startsWith(`${id}.orphaned-`));
    expect(world.read(`${world.home}/worktrees/${aside}/precious.txt`)).toBe('precious\n');
  },
);

test('each review starts in a clean checkout of its own commit', async () => {
  const { id } = await world.reaches(await add('dev', 'litterer'), 'done');
  expect(world.lines(`${id}.saw`)).toEqual(['README.md', `work-${id}.txt`, 'README.md', `work-${id}.txt`]);
});

test('a staged change that was undone is no commit', async () => {
  const { branch } = await world.reaches(await add('waverer'), 'done');
  expect(world.git(world.repo, 'log', '--format=%s', `main..${branch}`)).toBe('Work');
});

test("the work is committed only once the developer's last child has gone", async () => {
  const { head } = await world.reaches(await add('leaver'), 'done');
  expect(world.git(world.repo, 'show', `${head}:late.txt`)).toBe('late');
});

test("a reviewer's account that was capped while the developer worked starts no run", async () => {
  const id = await add('slow', 'spender');
  await until(() => runs(id).length > 0);
  await world.reaches(await add('spender'), 'usage_cap');
  world.write(`${id}.go`, '');
  await world.reaches(id, 'usage_cap');
  expect(runs(id)).toEqual(['developer 1']);
});

test('twenty tasks added at once to one repository all finish', async () => {
  const ids = await Promise.all(Array.from({ length: 20 }, () => add('dev')));
  for (const id of ids) expect((await world.reaches(id, 'done')).usage.runs).toBe(2);
});

test('a program that does nothing is ended and run again, and one that runs a command is not', async () => {
  configure({ silence: '2s' });
  const { events } = await world.reaches(await add('mute'), 'done');
  expect(events.filter(({ type }) => type === 'run_ended')).toMatchObject([
    { stop: 'interrupted', reason: expect.stringContaining('limits.silence') },
    { stop: 'finished' },
    { role: 'reviewer' },
  ]);
});

test('a run past its limit is ended with all its children', async () => {
  await withEnoughTime(1, async (seconds) => {
    configure({ developer: String(seconds), retries: 0 });
    const { action } = await world.reaches(await add('endless'), 'needs_human');
    expect(action.reason).toContain(`past its limit of ${seconds}s`);
    return world.read('children');
  });
  expect(world.lines('children').map(Number).map(isRunning)).toEqual([false]);
});

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { APPROVE, answer, capFor, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { withEnoughTime } from '../../support/deadlines';
import { until, World } from '../../support/world';

const world = new World();
const FINDING = { file: 'a.ts', line: 3, blocking: true, text: 'Handle the empty list.' };

beforeAll(() => {
  world.configure({
    pools: { agents: { capacity: 4 } },
    profiles: {
      dev: world.agent('dev', DEVELOP),
      ok: world.agent('ok', `${APPROVE}; git rev-parse HEAD >"$WORLD/$LAYBY_TASK.reviewed"`),
      picky: world.agent(
        'picky',
        `${onFirstRun(answer({ verdict: 'changes_requested', summary: 'Close.', findings: [FINDING] }))}\n${APPROVE}`,
      ),
      brief: world.agent('brief', `${onFirstRun(capFor('process.env.CAP_SECONDS'))}\n${DEVELOP}`),
      long: world.agent('long', `${TRACE}; echo begun >begun.txt; ${capFor(3600)}`),
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      env: world.agent(
        'env',
        'cat .env built >seen.txt; echo "$GREETING $COMPOSE_PROJECT_NAME" >>seen.txt; git add -A',
        { env: { TOKEN: 'profile-secret' } },
      ),
    },
  });
});
afterAll(() => world.close());

test('ten commands that race start one daemon', async () => {
  const receipts = await Promise.all(Array.from({ length: 10 }, () => world.ok(['start'])));
  expect(new Set(receipts.map(({ daemon, temporal }) => `${daemon.pid} ${temporal.pid}`)).size).toBe(1);
  expect(statSync(world.home).mode & 0o777).toBe(0o700);
});

test('findings go back to the developer until the reviewer approves that exact commit', async () => {
  const { task } = await world.ok([
    'task',
    'add',
    'Fix it',
    '--accept',
    'It is fixed',
    '--reviewer',
    'picky',
    '--wait',
  ]);
  expect(task).toMatchObject({ status: 'done', round: 2, waiting: null, action: null, branch: `layby/${task.id}` });
  expect(world.lines(`${task.id}.runs`)).toEqual(['developer 1', 'reviewer 1', 'developer 2', 'reviewer 2']);
  expect(world.read(`${task.id}.developer.prompt`)).toContain('a.ts:3: Handle the empty list.');
  for (const role of ['developer', 'reviewer'])
    expect(world.read(`${task.id}.${role}.prompt`)).toContain('It is fixed');
  expect(world.git(world.repo, 'rev-parse', task.branch)).toBe(task.head);
  expect((await world.ok(['task', 'diff', task.id.slice(0, 5).toUpperCase()])).diff).toContain('+round 2');
  expect(world.git(world.repo, 'status', '--porcelain', '--branch')).toBe('## main');
});

test("copy, setup and check run in the caller's environment, and no secret is committed or stored", async () => {
  const repo = world.makeRepo('full', {
    '.gitignore': 'built\n',
    'layby.yaml': { copy: ['.env'], setup: 'echo "built for $GREETING" >built', check: 'grep -q hello seen.txt' },
  });
  world.write('full/.env', 'from-the-env-file\n');
  const env = { GREETING: 'hello', API_TOKEN: 'caller-secret' };
  const { task } = await world.ok(
    ['task', 'add', 'A plain-text title', '--developer', 'env', '--reviewer', 'ok', '--wait'],
    { cwd: repo, env },
  );
  expect(world.git(repo, 'show', `${task.branch}:seen.txt`)).toBe(
    `from-the-env-file\nbuilt for hello\nhello layby-${task.id}`,
  );
  expect(world.git(repo, 'diff', '--name-only', 'main', task.branch)).toBe('seen.txt');
  expect(world.read(`${task.id}.reviewed`).trim()).toBe(task.head);
  expect(readdirSync(join(world.home, 'env'))).toEqual([]);
  expect(existsSync(join(world.home, 'tasks', task.id, 'profiles.json'))).toBe(false);
  const stored = ['temporal.db', 'temporal.db-wal']
    .map((name) => readFileSync(join(world.home, name), 'latin1'))
    .join();
  expect(stored).toContain(`task/${task.id}`);
  expect(stored).not.toMatch(/caller-secret|profile-secret|A plain-text title/);
});

test('a cap is waited out through kill -9, at no cost in rounds', async () => {
  const { task, reset } = await withEnoughTime(4, async (seconds) => {
    const env = { CAP_SECONDS: String(seconds) };
    const id = await world.add('Capped', ['--developer', 'brief', '--reviewer', 'ok'], { env });
    const { waiting } = await world.reaches(id, (task) => task.waiting?.reason === 'usage_cap' || task.finished_at);
    await world.crash();
    const crashedInTime = waiting && Date.now() < Date.parse(waiting.until);
    const task = await world.reaches(id, 'done');
    return crashedInTime && { task, reset: waiting.until };
  });
  expect(world.lines(`${task.id}.runs`)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  expect(task.events.filter(({ type }) => type === 'run_started')[1].at >= reset).toBe(true);
});

test.each([[['daemon', 'temporal']], [['daemon']], [['temporal']]])(
  'an agent outlives kill -9 of %s and starts once',
  async (what) => {
    const id = await world.add('Slow', ['--developer', 'slow', '--reviewer', 'ok']);
    await until(() => world.read(`${id}.runs`));
    const waiter = world.start(['task', 'wait', id]);
    await until(() => waiter.output.stderr);
    await world.crash(what);
    world.write(`${id}.go`, '');
    expect((await waiter.done).receipt.task.status).toBe('done');
    expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1']);
  },
);

test('park, swap and resume keep the worktree, the branch and the round', async () => {
  const id = await world.add('Long', ['--developer', 'long', '--reviewer', 'ok']);
  const before = await world.reaches(id, 'usage_cap');
  const parked = (await world.ok(['task', 'park', id])).task;
  expect(parked.action).toMatchObject({
    type: 'policy_escalation',
    until: before.waiting.until,
    choices: ['resume', 'close'],
  });
  expect(parked.action.reason).toContain('five-hour window');
  expect((await world.ok(['task', 'swap', id, '--developer', 'dev'])).task).toMatchObject({
    status: 'needs_human',
    developer: 'dev',
  });
  await world.ok(['task', 'resume', id, '--note', 'Keep it small.']);

  const after = await world.reaches(id, 'done');
  expect(after).toMatchObject({ worktree: before.worktree, branch: before.branch, round: 1, max_rounds: 3 });
  expect(after.events.filter(({ type }) => type === 'reassigned')).toMatchObject([{ from: 'long', to: 'dev' }]);
  expect(world.git(world.repo, 'show', `${after.branch}:begun.txt`)).toBe('begun');
  expect(world.read(`${id}.developer.prompt`)).toMatch(/Hand-over[\s\S]*\+begun[\s\S]*Keep it small/);
});

test('cancel ends the agent and keeps its work on the branch', async () => {
  const id = await world.add('Slow', ['--developer', 'slow', '--reviewer', 'ok']);
  const { worktree } = await world.task(id);
  await until(() => world.read(join(worktree, `work-${id}.txt`)));
  const { task } = await world.ok(['task', 'cancel', id]);
  expect(task.status).toBe('closed');
  expect(world.git(world.repo, 'show', `${task.branch}:work-${id}.txt`)).toBe('round 1');
  expect((await world.ok(['lock', 'list'])).locks.find(({ name }) => name === 'agents').holders).toEqual([]);
  expect((await world.run(['task', 'cancel', id])).code).toBe(10);
});

test('a lock runs one command at a time and passes on its exit code', async () => {
  const turn = (n) =>
    world.run([
      'lock',
      'run',
      'e2e',
      '--',
      'sh',
      '-c',
      `mkdir "$WORLD/in" && sleep 0.1 && rmdir "$WORLD/in" && exit ${n}`,
    ]);
  expect((await Promise.all([20, 21, 22].map(turn))).map(({ code }) => code)).toEqual([20, 21, 22]);
});

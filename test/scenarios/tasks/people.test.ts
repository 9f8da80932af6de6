// Every action that a task can open, and every refusal.
import { APPROVE, answer, capFor, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { until, World } from '../../support/world';

const world = new World();
const reject = (file) =>
  answer({ verdict: 'changes_requested', summary: 'No.', findings: [{ file, blocking: true, text: 'Wrong.' }] });
const add = (developer, reviewer = 'ok', ...flags) =>
  world.add('A task', ['--developer', developer, '--reviewer', reviewer, ...flags]);
const codeOf = async (...args) => (await world.run(['task', ...args])).code;
const eventsOf = (task, type) => task.events.filter((event) => event.type === type);

beforeAll(() => {
  world.configure({
    pools: { agents: { capacity: 4 } },
    limits: { retries: 1 },
    profiles: {
      dev: world.agent('dev', `${DEVELOP}; echo "Plan number $(wc -l <"$WORLD/$LAYBY_TASK.runs" | tr -d ' ')"`),
      ok: world.agent('ok', APPROVE),
      never: world.agent('never', `${TRACE}; ${reject('a.ts')}`),
      asks: world.agent(
        'asks',
        `${onFirstRun(answer({ verdict: 'needs_human', summary: 'Tabs or spaces?', findings: [] }))}\n${APPROVE}`,
      ),
      unpaid: world.agent('unpaid', `${onFirstRun(answer({ stop: 'billing', reason: 'No credit left' }))}\n${DEVELOP}`),
      broken: world.agent('broken', `${TRACE}; echo boom >&2; exit 3`),
      capped: world.agent('capped', `${TRACE}; ${capFor(3600)}`),
      slow: world.agent('slow', `${DEVELOP}; ${waitForFile('$LAYBY_TASK.go')}`),
      parent: world.agent(
        'parent',
        `${DEVELOP}; PATH="$WORLD/planted:$PATH" layby task add Child --developer dev --reviewer ok --json >"$WORLD/child"`,
      ),
      sly: world.agent(
        'sly',
        `${DEVELOP}; layby task resolve "$LAYBY_TASK" close; echo $? >codes; layby stop; echo $? >>codes; layby task list; echo $? >>codes`,
      ),
    },
  });
});
afterAll(() => world.close());

test('plan_review: a plan is revised, approved and followed', async () => {
  const id = await add('dev', 'ok', '--plan');
  expect((await world.reaches(id, 'needs_human')).action).toMatchObject({
    type: 'plan_review',
    choices: ['approve', 'revise', 'close'],
  });
  expect([
    await codeOf('resolve', id, 'revise'),
    await codeOf('resolve', id, 'retry'),
    await codeOf('resume', id),
    await codeOf('edit', id, '--title', 'x'),
  ]).toEqual([4, 4, 10, 10]);
  await world.ok(['task', 'resolve', id, 'revise', '--note', 'Smaller steps.']);
  await world.reaches(id, ({ action, plan }) => action && plan === 'Plan number 2');
  expect(world.read(`${id}.planner.prompt`)).toContain('Smaller steps.');
  await world.ok(['task', 'resolve', id, 'approve']);
  await world.reaches(id, 'done');
  expect(world.read(`${id}.developer.prompt`)).toContain('Plan number 2');
});

test("question: of two operators one wins, and the answer reaches the reviewer's next look at the same commit", async () => {
  const id = await add('dev', 'asks');
  const { head } = await world.reaches(id, 'needs_human');
  expect((await world.ok(['inbox'])).inbox).toMatchObject([
    { task_id: id, type: 'question', reason: 'Tabs or spaces?' },
  ]);
  const codes = await Promise.all([
    codeOf('resolve', id, 'answer', '--note', 'Spaces.'),
    world.run(['answer', id, 'Spaces.']).then(({ code }) => code),
  ]);
  expect(codes.sort()).toEqual([0, 10]);
  expect(await world.reaches(id, 'done')).toMatchObject({ head, round: 1 });
  expect(world.read(`${id}.reviewer.prompt`)).toContain('Spaces.');
});

test('policy_escalation: a billing stop asks, and resume freezes the edited text', async () => {
  const id = await add('unpaid');
  expect((await world.reaches(id, 'needs_human')).action.reason).toContain('No credit left');
  expect([
    await codeOf('edit', id, '--title', ' '),
    await codeOf('edit', id),
    await codeOf('swap', id, '--developer', 'nobody'),
    await codeOf('park', id),
  ]).toEqual([4, 4, 4, 10]);
  await world.ok(['task', 'swap', id, '--developer', 'unpaid']);
  await world.ok(['task', 'edit', id, '--title', 'A better title', '--body', '']);
  await world.ok(['task', 'resume', id]);
  const task = await world.reaches(id, 'done');
  expect(eventsOf(task, 'snapshot_refrozen')).toMatchObject([{ fields: ['title'] }]);
  expect([eventsOf(task, 'reassigned').length, eventsOf(task, 'resumed').length]).toEqual([0, 1]);
  expect(world.read(`${id}.developer.prompt`)).toContain('A better title');
});

test('attempts_exhausted: out of retries, then out of rounds, then closed and reopened', async () => {
  const id = await add('broken', 'never', '--max-rounds', '1');
  const failed = await world.reaches(id, 'needs_human');
  expect(failed.action).toMatchObject({
    type: 'attempts_exhausted',
    choices: ['retry', 'close'],
    reason: expect.stringContaining('boom'),
  });
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'developer 1']);
  await world.ok(['task', 'swap', id, '--developer', 'dev']);
  await world.ok(['task', 'resolve', id, 'retry']);
  await world.reaches(id, ({ action, reviews }) => action?.type === 'attempts_exhausted' && reviews.length === 1);
  await world.ok(['task', 'resolve', id, 'retry']);
  await world.reaches(id, ({ action, round }) => action && round === 2);
  await world.ok(['task', 'swap', id, '--reviewer', 'ok']);
  expect(await codeOf('reopen', id, '--note', 'Early.')).toBe(10);
  expect((await world.ok(['task', 'resolve', id, 'close'])).task.status).toBe('closed');
  for (const args of [
    ['park', id],
    ['resume', id],
    ['resolve', id, 'retry'],
    ['swap', id, '--developer', 'ok'],
    ['edit', id, '--body', 'x'],
  ]) {
    expect(await codeOf(...args)).toBe(10);
  }

  await world.ok(['task', 'reopen', id, '--note', 'One more thing.']);
  expect(await world.reaches(id, 'done')).toMatchObject({ round: 3, branch: failed.branch });
  expect(world.read(`${id}.developer.prompt`)).toContain('One more thing.');
});

test('a blocking finding on one file three rounds running goes to a person', async () => {
  const { code, receipt } = await world.run(['task', 'wait', await add('dev', 'never', '--max-rounds', '9')]);
  expect([code, receipt.task.round, receipt.task.action.type]).toEqual([10, 3, 'policy_escalation']);
  expect(receipt.task.action.reason).toContain('a.ts');
});

test('a running task refuses park, swap, edit and resume; park --now stops it and keeps its work', async () => {
  const id = await add('slow');
  const { worktree } = await world.reaches(id, 'developing');
  await until(() => world.read(`${worktree}/work-${id}.txt`));
  // The new file is in the diff, and git has not been told of it.
  expect((await world.ok(['task', 'diff', id])).diff).toContain('+round 1');
  expect(world.git(worktree, 'status', '--porcelain')).toBe(`?? work-${id}.txt`);
  const before = await world.task(id);
  for (const args of [
    ['park', id],
    ['swap', id, '--developer', 'dev'],
    ['edit', id, '--title', 'x'],
    ['resume', id],
    ['resolve', id, 'close'],
  ]) {
    expect(await codeOf(...args)).toBe(10);
  }
  expect((await world.task(id)).events).toEqual(before.events);
  const { task } = await world.ok(['task', 'park', id, '--now'], { env: { USER: 'sam' } });
  expect([task.status, task.running, eventsOf(task, 'parked')[0].by]).toEqual(['needs_human', null, 'sam']);
  expect(world.git(world.repo, 'show', `${task.branch}:work-${id}.txt`)).toBe('round 1');
});

test("a reviewer's cap is swapped away at once, and the review is of the same commit", async () => {
  const id = await add('dev', 'capped');
  const { head, status } = await world.reaches(id, 'usage_cap');
  expect(status).toBe('reviewing');
  await world.ok(['task', 'swap', id, '--reviewer', 'ok']);
  expect((await world.reaches(id, 'done')).head).toBe(head);
  expect(world.lines(`${id}.runs`)).toEqual(['developer 1', 'reviewer 1', 'reviewer 1']);
});

test('a dependant starts from its dependency’s work, and asks if that was closed', async () => {
  const [first, doomed] = [await add('slow'), await add('slow')];
  const [second, orphan] = [await add('dev', 'ok', '--after', first), await add('dev', 'ok', '--after', doomed)];
  expect((await world.reaches(second, 'dependency')).status).toBe('queued');
  expect(await codeOf('resume', second)).toBe(10);
  world.write(`${first}.go`, '');
  const { branch } = await world.reaches(second, 'done');
  expect(world.git(world.repo, 'show', `${branch}:work-${first}.txt`)).toBe('round 1');
  expect((await world.ok(['task', 'diff', second])).diff).not.toContain(first);

  await world.ok(['task', 'cancel', doomed]);
  expect((await world.reaches(orphan, 'needs_human')).action.reason).toContain(doomed);
  await world.ok(['task', 'resume', orphan]);
  await world.reaches(orphan, 'done');
});

test("an agent may look, and may not use an operator's commands", async () => {
  const { branch } = await world.reaches(await add('sly'), 'done');
  expect(world.git(world.repo, 'show', `${branch}:codes`)).toBe('10\n10\n0');
});

test("a task that an agent adds runs in its parent's environment, not in one of the agent's making", async () => {
  world.write('planted/git', '#!/bin/sh\necho used >"$WORLD/planted/used"; exit 1\n', 0o755);
  await world.reaches(await add('parent'), 'done');
  await world.reaches(JSON.parse(world.read('child')).task_id, 'done');
  expect(world.read('planted/used')).toBe('');
});

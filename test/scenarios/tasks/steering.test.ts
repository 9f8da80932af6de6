// `task say` and `task attach`, with agents that are plain programs. test/real/steering.test.ts has the real CLIs.

import { APPROVE, answer, capFor, DEVELOP, onFirstRun, TRACE, waitForFile } from '../../support/agents';
import { bare } from '../../support/stacks';
import { isRunning, until, World } from '../../support/world';

const world = new World();
const add = (developer, reviewer = 'ok', flags = [], options = {}) =>
  world.add('A task', ['--developer', developer, '--reviewer', reviewer, ...flags], options);
const say = (id, ...words) => world.ok(['task', 'say', id, ...words]);
const runsOf = (id) => world.lines(`${id}.runs`);
const promptOf = (id, role) => world.read(`${id}.${role}.prompt`);
const typesOf = ({ events }) => events.map(({ type }) => type);
const GO = waitForFile('$LAYBY_TASK.go');

beforeAll(() => {
  const ask = 'layby ask "Which colour?"';
  world.configure({
    pools: { agents: { capacity: 12 } },
    limits: { retries: 0 },
    profiles: {
      dev: world.agent('dev', `${DEVELOP}; echo A summary`),
      ok: world.agent('ok', APPROVE),
      astray: world.agent(
        'astray',
        `${onFirstRun(`echo x >wrong.txt; ${waitForFile('never')}`)}\nrm wrong.txt; ${DEVELOP}`,
      ),
      slow: world.agent('slow', `${APPROVE}; ${GO}`),
      picky: world.agent(
        'picky',
        `${onFirstRun(answer({ verdict: 'changes_requested', summary: 'No.', findings: [] }))}\n${APPROVE}`,
      ),
      capped: world.agent('capped', `${TRACE}; ${capFor(3600)}`),
      waits: world.agent('waits', `${onFirstRun('layby wait timer:duration=1h')}\n${DEVELOP}`),
      asker: world.agent('asker', `${DEVELOP}; ${ask}`),
      lingers: world.agent(
        'lingers',
        `${onFirstRun(`layby wait timer:duration=1h; echo x >yielded; ${GO}`)}\n${DEVELOP}`,
      ),
      asks: world.agent('asks', `${DEVELOP}; ${ask}; ${GO}; ${ask}; ${ask}`),
    },
  });
});
afterAll(() => world.close());

test.concurrent('a program is started again with the note, at no cost in retries, and its wrong work is not committed', async () => {
  const id = await add('astray');
  await until(() => world.read(`home/worktrees/${id}/wrong.txt`));
  const text = `Not that: $(touch pwned) "é" \u001b[31m${'and so on '.repeat(40)}to the end`;
  await say(id, text);
  const task = await world.reaches(id, 'done');
  expect(runsOf(id)).toEqual(['developer 1', 'developer 1', 'reviewer 1']);
  for (const role of ['developer', 'reviewer']) expect(promptOf(id, role).split(text)).toHaveLength(2);
  expect(world.git(world.repo, 'log', '--name-only', '--format=', `main..${task.branch}`)).toBe(`work-${id}.txt`);
  expect(task.notes).toMatchObject([{ text, number: 1, heard_at: expect.any(String) }]);
  expect(typesOf(task).filter((type) => /said|heard/.test(type))).toEqual(['said', 'heard']);
  const { stdout } = await world.spawn(['task', 'show', id]).done;
  expect(stdout).toContain(text.replace('\u001b[31m', ''));
  expect(stdout).toContain('the developer heard note 1');

  const late = await world.run(['task', 'say', id, 'Too late']);
  expect([late.code, late.receipt.recovery]).toEqual([10, expect.stringContaining('task reopen')]);
  expect((await world.run(['task', 'say', id, ' '])).code).toBe(4);
});

test.concurrent('notes during a review send approved work back, in a round that is not counted', async () => {
  const id = await add('dev', 'slow', ['--max-rounds', '1']);
  await until(() => runsOf(id).includes('reviewer 1'));
  await say(id, 'First this');
  await say(id, 'Then that');
  world.write(`${id}.go`, '');
  const task = await world.reaches(id, 'done');
  expect(runsOf(id)).toEqual(['developer 1', 'reviewer 1', 'developer 2', 'reviewer 2']);
  expect([task.reviews.length, task.max_rounds]).toEqual([2, 2]);
  for (const role of ['developer', 'reviewer']) expect(promptOf(id, role)).toContain('- First this\n- Then that');
});

test.concurrent('a check is left to finish before the work goes back, unless a note says now', async () => {
  const check = `echo check >>"$WORLD/$LAYBY_TASK.runs"; ${GO}`;
  const cwd = world.makeRepo('checked', { 'layby.yaml': { check } });
  const id = await add('dev', 'ok', [], { cwd });
  await until(() => runsOf(id).length === 2);
  await say(id, 'At once', '--now');
  await until(() => runsOf(id).length === 4);
  expect((await say(id, 'Afterwards')).task.running.kind).toBe('check');
  world.write(`${id}.go`, '');
  const task = await world.reaches(id, 'done');
  expect(runsOf(id).join()).toBe(`${'developer 1,check,'.repeat(3)}reviewer 1`);
  expect(typesOf(task).filter((type) => type.startsWith('check_'))).toEqual(['check_passed', 'check_passed']);
});

test.concurrent("a note does not wait for a reviewer's cap, and does not wake a parked task", async () => {
  const id = await add('dev', 'capped');
  await world.reaches(id, 'usage_cap');
  await say(id, 'While capped');
  await until(() => promptOf(id, 'developer').includes('While capped'));
  await world.reaches(id, 'usage_cap');
  await world.query('task park', { id });
  const { task } = await say(id, 'While parked', '--now');
  expect([task.status, task.notes[1].heard_at]).toEqual(['needs_human', null]);
  await world.query('task swap', { id, reviewer: 'ok' });
  await world.query('task resume', { id });
  await world.reaches(id, 'done');
  expect(promptOf(id, 'developer')).toMatch(/While capped.*New notes.*While parked/s);
});

test.concurrent('only a note that says now ends a wait, and a queued task starts with its note', async () => {
  const id = await add('waits');
  await world.reaches(id, 'condition');
  const queued = await add('dev', 'ok', ['--after', id]);
  await say(queued, 'Before it begins');
  expect((await say(id, 'For later')).task.waiting.reason).toBe('condition');
  await say(id, 'Stop waiting', '--now');
  await world.reaches(queued, 'done');
  expect(promptOf(id, 'developer')).toContain('- For later\n- Stop waiting');
  expect([runsOf(queued), promptOf(queued, 'developer')]).toEqual([
    ['developer 1', 'reviewer 1'],
    expect.stringContaining('Before it begins'),
  ]);
});

test.concurrent('a note that says now also ends a wait that the turn has only asked for', async () => {
  const id = await add('lingers');
  await until(() => world.read(`home/worktrees/${id}/yielded`));
  await world.query('task say', { id, text: 'Do not wait', now: true });
  await world.reaches(id, 'done');
  expect(promptOf(id, 'developer')).toMatch(/the wait was cancelled.*Do not wait/s);
});

test.concurrent('an answer that the agent reads within its turn is kept as one note', async () => {
  const id = await add('asks');
  await until(async () => (await world.query('inbox')).inbox.some(({ title }) => title.includes(id)));
  await world.ok(['answer', id, 'Turquoise']);
  world.write(`${id}.go`, '');
  const { notes } = await world.reaches(id, 'done');
  expect(runsOf(id)).toEqual(['developer 1', 'reviewer 1']);
  expect(notes.map(({ text }) => text)).toEqual(['Asked "Which colour?", they answered: Turquoise']);
  expect(promptOf(id, 'reviewer')).toContain(notes[0].text);
});

const inShell = (id, input, env = {}) => world.start(['task', 'attach', id, '--shell'], { input, env });

test.concurrent("a shell has the task's environment and stack, and nothing moves the task until its last process is gone", async () => {
  const db = bare({ ports: ['PORT'], env: { URL: 'db:$PORT' } });
  const cwd = world.makeRepo('stacked', { 'layby.yaml': { stacks: { db }, task: { stack: 'db' } } });
  const id = await add('astray', 'ok', [], { cwd, env: { OF_TASK: 'kept' } });
  await until(() => world.read(`home/worktrees/${id}/wrong.txt`));
  const { path } = await world.ok(['task', 'path', id]);
  const refused = await world.run(['task', 'attach', id]);
  expect([refused.code, (await world.task(id)).status]).toEqual([4, 'developing']);

  const nested = 'layby --json task attach $LAYBY_TASK --shell >"$WORLD/nested"';
  const seen = 'echo "$$|$PWD|$OF_TASK|$OF_CALLER|$URL" >"$WORLD/seen"';
  const { child } = inShell(id, `echo mine >by-hand.txt; ${nested}; ${seen}; ${waitForFile('never')}`, {
    OF_CALLER: 'x',
  });
  const [pid, ...values] = (await until(() => world.lines('seen')[0])).split('|');
  expect(values).toEqual([path, 'kept', '', expect.stringMatching(/^db:\d+$/)]);
  expect(JSON.parse(world.read('nested')).code).toBe('OPERATOR_ONLY');

  child.kill('SIGKILL');
  await until(() => !isRunning(child.pid));
  for (const operation of ['task resume', 'task cancel', 'task attach'] as const)
    await expect(world.query(operation, { id })).rejects.toMatchObject({ details: { code: 'ATTACHED' } });
  process.kill(Number(pid), 'SIGKILL');
  const parked = await world.reaches(id, ({ attached }) => !attached);
  expect(parked.action).toMatchObject({ type: 'policy_escalation', cause: 'by_hand' });
  await world.query('task resume', { id });
  const { branch } = await world.reaches(id, 'done');
  expect(world.git(cwd, 'show', `${branch}:by-hand.txt`)).toBe('mine');
  expect(promptOf(id, 'developer')).toContain('A person has worked on this task by hand');
  expect((await inShell(id, '').done).code).toBe(10);
});

test.concurrent('an open action keeps its choices, and work that is accepted after an edit is reviewed with it', async () => {
  const id = await add('dev', 'picky', ['--max-rounds', '1']);
  const { action } = await world.reaches(id, 'needs_human');
  const { receipt } = await inShell(id, 'echo mine >by-hand.txt; exit 7').done;
  expect(receipt).toMatchObject({ handed_back: false, exit_code: 7, task: { action } });
  await world.query('task resolve', { id, choice: 'accept' });
  const { head, reviews } = await world.reaches(id, 'done');
  expect([world.git(world.repo, 'show', `${head}:by-hand.txt`), reviews.at(-1).head]).toEqual(['mine', head]);
});

test.concurrent('a question takes no answer while a program is attached, and handing back does not answer it', async () => {
  const id = await add('asker');
  const { action } = await world.reaches(id, 'needs_human');
  const { attachment } = await world.query('task attach', { id });
  expect((await world.run(['answer', action.request_id, 'Blue'])).receipt.code).toBe('ATTACHED');
  const left = await world.query('task detach', { id, attachment, hand_back: true });
  expect([left.handed_back, left.task.action]).toEqual([false, action]);
});

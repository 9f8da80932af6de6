import fc from 'fast-check';
import { advance } from '../../../src/domain/landing/advance';
import { applyCommand, emptyLine, entryOf, nextBatch } from '../../../src/domain/landing/line';

// A commit is the list of the works that it has. A work's name ends in the number of its repairs.
class Model {
  line = emptyLine({ id: 'l', host: 'h', git_dir: 'g', base: 'main' });
  base: string[] = [];
  passed = new Set<string>();
  checks: string[] = [];
  repairs = new Map<string, number>();
  left = new Set<string>();
  needs = new Map<string, string[]>();

  constructor(
    readonly faults: { bad?: string[]; clashes?: string[][]; conflicts?: string[][] } = {},
    /** Called inside each step. True means a crash after the step's effect, so that it is done again. */
    readonly meanwhile: (step: string) => boolean = () => false,
  ) {}

  isGreen(works: string[]) {
    const { bad = [], clashes = [] } = this.faults;
    return ![...bad.map((task) => [task]), ...clashes].some((tasks) =>
      tasks.every((task) => works.includes(`${task}.0`)),
    );
  }

  join(task: string, needs: string[] = this.needs.get(task) ?? []) {
    const head = `${task}.${this.repairs.get(task) ?? 0}`;
    this.needs.set(task, needs);
    const open = needs.filter((other) => !this.has(other) && !this.left.has(other));
    const joining = {
      task,
      attempt: head,
      since: Number(task),
      head,
      base_commit: '',
      squash: false,
      needs: open,
      retries: 1,
    };
    applyCommand(this.line, { do: 'join', joining }, 0);
  }

  has(task: string) {
    return this.base.some((work) => work.startsWith(`${task}.`));
  }

  withdraw(task: string) {
    if (entryOf(this.line, task) && !applyCommand(this.line, { do: 'withdraw', task }, 0)) this.left.add(task);
  }

  repeated<T>(name: string, step: () => T) {
    for (;;) {
      const result = step();
      if (!this.meanwhile(name)) return Promise.resolve(result);
    }
  }

  steps = {
    tell: () => {},
    combine: (batch) =>
      this.repeated('combine', () => {
        const [tip, members, settled] = [this.base.join(), [], {}];
        const works = [...this.base];
        for (const { task, head, needs } of batch) {
          if (
            needs.some(
              (other) => !works.some((work) => work.startsWith(`${other}.`)) && batch.some((e) => e.task === other),
            )
          )
            continue;
          const conflicts = (this.faults.conflicts ?? []).some(
            (pair) => head === `${task}.0` && pair.includes(task) && pair.some((other) => works.includes(`${other}.0`)),
          );
          if (!conflicts) members.push({ task, commit: [...works, head].join() }) && works.push(head);
          else if (members.length === 0) settled[task] = { state: 'conflict', files: ['shared'] };
        }
        return { tip, members, settled, gone: [] };
      }),
    check: (commit) =>
      this.repeated('check', () => {
        this.checks.push(commit);
        if (!this.isGreen(commit.split(','))) return { outcome: 'failed', failure: 'red' };
        this.passed.add(commit);
        return { outcome: 'passed' };
      }),
    move: ({ tip, members }) =>
      this.repeated('move', () => {
        const { commit } = members.at(-1);
        if (`${this.base.join()},`.startsWith(`${commit},`)) return { outcome: 'moved' };
        if (this.base.join() !== tip) return { outcome: 'overtaken' };
        expect(this.passed).toContain(commit);
        this.base = commit.split(',');
        return { outcome: 'moved' };
      }),
  };

  /** Does what the tasks' workflows do about their standings. */
  answer() {
    for (const { task, standing, isLeaving } of [...this.line.entries]) {
      if (standing.state === 'landed') applyCommand(this.line, { do: 'forget', task }, 0);
      else if (isLeaving) this.withdraw(task);
      else if (standing.state === 'waiting') this.join(task);
      else if (!(standing.state === 'conflict' && entryOf(this.line, standing.behind))) {
        this.repairs.set(task, (this.repairs.get(task) ?? 0) + 1);
        this.join(task);
      }
    }
  }

  async run({ answers = true } = {}) {
    for (let turns = 0; turns < 500; turns++) {
      const batch = nextBatch(this.line, 0);
      if (batch.length > 0) await advance(this.line, batch, this.steps);
      else if (!answers || this.line.entries.length === 0) return;
      if (answers) this.answer();
    }
    throw new Error(`the line does not empty: ${JSON.stringify(this.line)}`);
  }

  standings() {
    return Object.fromEntries(this.line.entries.map(({ task, standing }) => [task, standing.state]));
  }
}

const names = (count: number) => Array.from({ length: count }, (_, index) => String(index));

test('through conflicts, failures, crashes, cancels and commits of the user, the base stays green and each task lands once', async () => {
  const task = fc.nat(7).map(String);
  const pairs = fc.array(fc.uniqueArray(task, { minLength: 2, maxLength: 2 }), { maxLength: 4 });
  const event = fc.oneof(fc.constantFrom('none', 'none', 'crash', 'commit'), task);
  const faults = fc.record({ bad: fc.uniqueArray(task, { maxLength: 3 }), clashes: pairs, conflicts: pairs });
  const property = fc.asyncProperty(
    faults,
    fc.array(event, { maxLength: 30 }),
    pairs,
    async (given, events, chains) => {
      const commits: string[] = [];
      const model = new Model(given, () => {
        expect(model.isGreen(model.base)).toBe(true);
        const next = events.shift() ?? 'none';
        if (next === 'commit') model.base.push(commits[commits.push(`user${commits.length}`) - 1]);
        if (/\d/.test(next)) model.withdraw(next);
        return next === 'crash';
      });
      const earlier = (id) => chains.flatMap((pair) => (pair.toSorted()[1] === id ? pair.toSorted()[0] : []));
      for (const id of names(8)) model.join(id, earlier(id));
      await model.run();

      expect(model.isGreen(model.base)).toBe(true);
      const landed = model.base.filter((work) => !commits.includes(work)).map((work) => work.split('.')[0]);
      expect(landed.toSorted()).toEqual(names(8).filter((id) => !model.left.has(id)));
      expect(model.base.filter((work) => commits.includes(work))).toEqual(commits);
      for (const id of landed)
        for (const other of earlier(id)) expect(landed.indexOf(other)).toBeLessThan(landed.indexOf(id));
      // No developer is paid for work that was sound.
      const faulty = [...given.bad, ...given.clashes.flat(), ...given.conflicts.flat()];
      expect(faulty).toEqual(expect.arrayContaining([...model.repairs.keys()]));
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 400 });
});

test('ten green tasks share one check', async () => {
  const model = new Model();
  for (const id of names(10)) model.join(id);
  await model.run();
  expect([model.base.length, model.checks.length]).toEqual([10, 1]);
});

test.each(names(16))(
  'the bad task %s of 16 is found in at most seven checks, besides its retry and the base',
  async (bad) => {
    const model = new Model({ bad: [bad] });
    for (const id of names(16)) model.join(id);
    await model.run({ answers: false });
    expect(model.standings()).toEqual(
      Object.fromEntries(names(16).map((id) => [id, id === bad ? 'failed' : 'landed'])),
    );
    expect(model.checks.filter((commit) => commit === '')).toHaveLength(1);
    expect(model.checks.length - 2).toBeLessThanOrEqual(7);
  },
);

test('a red base holds the whole batch after one look at it, and lets it go once a fix has landed', async () => {
  const model = new Model({ bad: ['9'] });
  model.base = ['9.0'];
  for (const id of names(4)) model.join(id);
  await model.run({ answers: false });
  expect(Object.values(model.standings())).toEqual(Array(4).fill('base_red'));
  expect(model.checks).toHaveLength(3);

  model.faults.bad = [];
  model.join('5');
  await model.run({ answers: false });
  expect([model.standings(), model.line.expected]).toEqual([{ 5: 'landed' }, names(4)]);
});

test('tasks that conflict in one file are repaired in turn', async () => {
  const model = new Model({
    conflicts: [
      ['0', '1'],
      ['0', '2'],
      ['0', '3'],
    ],
  });
  for (const id of names(4)) model.join(id);
  await model.run({ answers: false });
  expect(model.line.entries.map(({ standing }) => standing.behind)).toEqual([undefined, undefined, '1', '1']);
});

test('the line waits for the other tasks of one command, but not for ever', () => {
  const model = new Model();
  applyCommand(model.line, { do: 'expect', tasks: names(2) }, 0);
  model.join('0');
  expect([nextBatch(model.line, 1000).length, nextBatch(model.line, 60_000).length]).toEqual([0, 1]);
  model.join('1');
  expect(nextBatch(model.line, 1000)).toHaveLength(2);
});

test('a second command for tasks that are in line already does not hold the line up', () => {
  const model = new Model();
  model.join('0');
  applyCommand(model.line, { do: 'expect', tasks: names(2) }, 0);
  applyCommand(model.line, { do: 'pass', task: '1' }, 0);
  expect(nextBatch(model.line, 1000)).toHaveLength(1);
});

test('a suspect is not tried without the task that it builds on, which has been repaired since', () => {
  const model = new Model();
  model.join('0');
  model.join('1', ['0']);
  model.line.suspects = ['1'];
  expect(nextBatch(model.line, 0).map(({ task }) => task)).toEqual(['0', '1']);
});
